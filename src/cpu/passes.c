/* The passes on the CPU: threads share out the rows. */
#include "core/checksum.h"
#include "core/clock.h"
#include "cpu/cpu.h"
#include "cpu/device.h"

#include <fftw3.h>

typedef void row_function(const void *pass, int columns, int y, int z, int64_t *counts);

static void each_row(struct device *device, row_function *run, const void *pass, struct grid over) {
    int64_t *counts = cpu_of(device)->counts;
    const int64_t rows = (int64_t)over.rows * over.frames;
#pragma omp parallel for num_threads(device->threads) schedule(guided) reduction(+ : counts[:COUNTERS]) if (rows * over.columns > 2048)
    for (int64_t row = 0; row < rows; row++)
        run(pass, over.columns, (int)(row % over.rows), (int)(row / over.rows), counts);
}

/* The copy of the pass lets the compiler see that the loop's stores do not change it. */
#define DEFINE_PASS(name)                                                              \
    VECTOR_CLONES static void name##_row(const void *given, int columns, int y, int z, \
                                         int64_t *counts) {                            \
        const struct name##_pass pass = *(const struct name##_pass *)given;            \
        for (int x = 0; x < columns; x++) {                                            \
            const int counter = name##_at(&pass, x, y, z);                             \
            if (counter != COUNT_NOTHING)                                              \
                counts[counter]++;                                                     \
        }                                                                              \
    }                                                                                  \
    static void run_##name(struct device *device, const struct name##_pass *pass,      \
                           struct grid over) {                                         \
        each_row(device, name##_row, pass, over);                                      \
    }
EACH_PASS(DEFINE_PASS)

static status begin(struct device *device) {
    struct cpu_device *cpu = cpu_of(device);
    memset(cpu->counts, 0, sizeof cpu->counts);
    cpu->began = clock_seconds();
    return STATUS_OK;
}

static status finish(struct device *device, double *seconds, int64_t counts[COUNTERS]) {
    const struct cpu_device *cpu = cpu_of(device);
    *seconds += clock_seconds() - cpu->began;
    for (int counter = 0; counter < COUNTERS; counter++)
        counts[counter] += cpu->counts[counter];
    return STATUS_OK;
}

static void copy(struct device *device, void *target, const void *source, int64_t bytes) {
    (void)device;
    memcpy(target, source, (size_t)bytes);
}

static void integrate(struct device *device, const uint32_t *levels, struct grid grid,
                      struct moments *table) {
#pragma omp parallel for num_threads(device->threads) schedule(dynamic)
    for (int z = 0; z < grid.frames; z++) {
        for (int y = 0; y < grid.rows; y++) {
            struct moments along = {0, 0};
            for (int x = 0; x < grid.columns; x++) {
                const uint64_t level = levels[grid_place(grid, x, y, z)];
                const struct moments above = integral_at(table, grid, x, y - 1, z);
                along = (struct moments){along.sum + level, along.squares + level * level};
                table[grid_place(grid, x, y, z)] =
                    (struct moments){above.sum + along.sum, above.squares + along.squares};
            }
        }
    }
}

/* Columns are transformed in strips that fill cache lines. Frames' widths are multiples of it. */
enum { STRIP = 8 };

static status transform(struct device *device, struct complex32 *frames, struct grid grid,
                        bool inverse) {
    fftwf_complex *data = (fftwf_complex *)frames;
    const int sign = inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    fftwf_plan along = fftwf_plan_dft_1d(grid.columns, data, data, sign, FFTW_ESTIMATE);
    fftwf_plan down = fftwf_plan_many_dft(1, &grid.rows, STRIP, data, NULL, grid.columns, 1, data,
                                          NULL, grid.columns, 1, sign, FFTW_ESTIMATE);
    const bool planned = along && down;
    const int64_t rows = planned ? (int64_t)grid.rows * grid.frames : 0;
    const int64_t strips =
        planned && grid.rows > 1 ? (int64_t)grid.columns / STRIP * grid.frames : 0;
#pragma omp parallel num_threads(device->threads)
    {
#pragma omp for
        for (int64_t row = 0; row < rows; row++)
            fftwf_execute_dft(along, data + row * grid.columns, data + row * grid.columns);
#pragma omp for
        for (int64_t strip = 0; strip < strips; strip++) {
            fftwf_complex *first = data + grid_place(grid, (int)(strip * STRIP % grid.columns), 0,
                                                     (int)(strip * STRIP / grid.columns));
            fftwf_execute_dft(down, first, first);
        }
    }
    fftwf_destroy_plan(along);
    fftwf_destroy_plan(down);
    return planned ? STATUS_OK
                   : fail_run("FFTW cannot plan a transform of %d x %d", grid.rows, grid.columns);
}

static status checksum(struct device *device, const void *frames, struct grid grid, int voxel_bytes,
                       uint64_t *checksums) {
    const int64_t voxels = (int64_t)grid.columns * grid.rows;
#pragma omp parallel for num_threads(device->threads)
    for (int z = 0; z < grid.frames; z++)
        checksums[z] =
            checksum_of((const char *)frames + z * voxels * voxel_bytes, voxels, voxel_bytes);
    return STATUS_OK;
}

#define NAME_PASS(name) run_##name,

const struct passes *cpu_passes(void) {
    static const struct passes passes = {
        EACH_PASS(NAME_PASS) begin, finish, copy, integrate, transform, checksum, cpu_project_cone};
    return &passes;
}
