#include "cpu/tomo/passes.h"

#include "core/clock.h"
#include "cpu/runtime/device.h"
#include "cpu/tomo/cone.h"
#include "cpu/tomo/direct.h"

typedef void row_function(const void *pass, int columns, int y, int z, int64_t *counts);

static void each_row(struct device *device, row_function *run, const void *pass, struct grid over) {
    int64_t *counts = cpu_of(device)->counts;
    const int64_t rows = (int64_t)over.rows * over.frames;
#pragma omp parallel for num_threads(device->threads) schedule(guided) reduction(+ : counts[:COUNTERS]) if (rows * over.columns > 2048)
    for (int64_t row = 0; row < rows; row++)
        if (!cpu_is_interrupted(device))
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
    return cpu_is_interrupted(device) ? stop_now() : STATUS_OK;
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

#define NAME_PASS(name) .name = run_##name,

const struct passes cpu_passes = {.begin = begin,
                                  .finish = finish,
                                  .integrate = integrate,
                                  .project_cone = cpu_project_cone,
                                  .project_direct = cpu_project_direct,
                                  EACH_PASS(NAME_PASS)};
