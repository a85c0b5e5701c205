#include "cpu/particles/map.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "particles/cube.h"

#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>

/* The planes of the sums are dealt to the threads in slabs of this many. Only a plane's owner adds
 * to it, so there are no locks, and every run gives the same bits. */
enum { SLAB_PLANES = 4 };

struct map_plan {
    struct map_shape shape;
    int threads;
    struct scratch sums, contributions, spectra;
    struct cube padded;
    fftwf_plan forward;
    int forward_box;
};

static int64_t spectrum_length(int box) {
    return round_up((int64_t)box * (box / 2 + 1), 8);
}

static int64_t workspace_bytes(const struct device *device, const struct map_shape *shape) {
    return (2 * sums_cells(shape->box) + shape->batch * spectrum_length(shape->slot_box)) *
               (int64_t)sizeof(struct cell) +
           device->threads * spectrum_length(shape->slot_box) * (int64_t)sizeof(struct complex32) +
           (shape->transforms ? cube_bytes(2 * shape->box) : 0);
}

static status make_plan(struct device *device, const struct map_shape *shape, void **made) {
    struct map_plan *plan = *made = memory_zeroed(1, sizeof *plan);
    if (!plan)
        return fail_memory("the plan");
    const int box = shape->box;
    plan->shape = *shape;
    plan->threads = device->threads;
    status result =
        scratch_reserve(&plan->sums, 2 * sums_cells(box) * (int64_t)sizeof(struct cell));
    if (!result)
        result =
            scratch_reserve(&plan->contributions, shape->batch * spectrum_length(shape->slot_box) *
                                                      (int64_t)sizeof(struct cell));
    if (!result)
        result = scratch_reserve(&plan->spectra, plan->threads * spectrum_length(shape->slot_box) *
                                                     (int64_t)sizeof(struct complex32));
    if (!result && shape->transforms)
        result = cube_create(2 * box, &plan->padded);
    return result;
}

static status plan_images(struct map_plan *plan, int box) {
    if (plan->forward && plan->forward_box == box)
        return STATUS_OK;
    if (plan->forward)
        fftwf_destroy_plan(plan->forward);
    plan->forward_box = box;
    plan->forward = fftwf_plan_dft_r2c_2d(box, box, (float *)plan->spectra.data,
                                          (fftwf_complex *)plan->spectra.data, FFTW_ESTIMATE);
    return plan->forward ? STATUS_OK : fail_memory("a transform");
}

static struct cell *contributions_of(const struct map_plan *plan, int64_t image) {
    return (struct cell *)plan->contributions.data + image * spectrum_length(plan->shape.slot_box);
}

static void weigh_image(const struct map_plan *plan, const struct map_batch *batch, int64_t image) {
    const struct particle *particle = &batch->particles[image];
    const struct optics_group *group = &plan->shape.groups[particle->group];
    const int64_t slot = image * plan->shape.slot_box * plan->shape.slot_box;
    const int box = batch->box;
    const int width = box / 2 + 1;
    struct complex32 *spectrum =
        (struct complex32 *)plan->spectra.data + omp_get_thread_num() * spectrum_length(box);
    float *pixels = &spectrum->re;
    for (int64_t y = 0; y < box; y++)
        for (int x = 0; x < box; x++)
            pixels[2 * y * width + x] =
                sample_load(plan->shape.type, batch->images, slot + y * box + x);
    fftwf_execute_dft_r2c(plan->forward, pixels, (fftwf_complex *)spectrum);
    struct cell *cells = contributions_of(plan, image);
    for (int64_t row = 0; row < box; row++) {
        const int y = signed_frequency((int)row, box);
        for (int x = 0; x < width; x++)
            if (sample_is_inserted(group, x, y, plan->shape.box))
                cells[row * width + x] =
                    sample_contribution(particle, group, x, y, spectrum[row * width + x]);
    }
}

/* `owns` is indexed by z + box + 1. */
VECTOR_CLONES static void insert_own_planes(const struct map_plan *plan,
                                            const struct particle *particle,
                                            const struct cell *contributions, const bool *owns) {
    const int box = plan->shape.box;
    const struct optics_group group = plan->shape.groups[particle->group];
    struct cell *sums = (struct cell *)plan->sums.data + particle->half * sums_cells(box);
    const int width = group.box / 2 + 1;
    for (int64_t row = 0; row < group.box; row++) {
        const int y = signed_frequency((int)row, group.box);
        for (int x = 0; x < width; x++) {
            if (!sample_is_inserted(&group, x, y, box))
                continue;
            const struct grid_point point = sample_point(particle, optics_frequency(&group, x, y));
            for (int plane = 0; plane < 2; plane++) {
                if (!owns[point.z + plane + box + 1])
                    continue;
#pragma GCC unroll 4
                for (int i = 0; i < 4; i++)
                    cell_add(&sums[corner_index(&point, 4 * plane + i, box)],
                             contributions[row * width + x], corner_weight(&point, 4 * plane + i),
                             point.sign);
            }
        }
    }
}

static struct cell *sums_of(void *made) {
    return (struct cell *)((struct map_plan *)made)->sums.data;
}

static status insert(void *made, const struct map_batch *batch, double *seconds) {
    struct map_plan *plan = made;
    const int box = plan->shape.box;
    assert(batch->count <= plan->shape.batch);
    const double start = clock_seconds();
    const status result = plan_images(plan, batch->box);
    if (result)
        return result;
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int i = 0; i < batch->count; i++)
        weigh_image(plan, batch, batch->picks[i]);
#pragma omp parallel for num_threads(plan->threads)
    for (int thread = 0; thread < plan->threads; thread++) {
        bool owns[2 * PARTICLE_MOST_BOX + 3];
        for (int plane = 0; plane < 2 * box + 3; plane++)
            owns[plane] = plane / SLAB_PLANES % plan->threads == thread;
        for (int i = 0; i < batch->count; i++)
            insert_own_planes(plan, &batch->particles[batch->picks[i]],
                              contributions_of(plan, batch->picks[i]), owns);
    }
    *seconds = clock_seconds() - start;
    return STATUS_OK;
}

static status transform(void *made, int first_half, int halves, const float *rotations, int order,
                        float *map, float *total) {
    const struct map_plan *plan = made;
    const int box = plan->shape.box;
    const struct sums_view view = {
        .cells = sums_of(made) + first_half * sums_cells(box), .halves = halves, .box = box};
    assert(plan->shape.transforms && first_half + halves <= 2);
    float shell_weights[PARTICLE_MOST_BOX + 1];
#pragma omp parallel for num_threads(plan->threads)
    for (int shell = 0; shell <= box; shell++) {
        double sum = 0;
        for (int probe = 0; probe < SHELL_PROBES; probe++)
            sum += probe_weight(&view, shell, probe);
        shell_weights[shell] = (float)(sum / SHELL_PROBES);
    }
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int z = 0; z < 2 * box; z++)
        for (int y = 0; y < 2 * box; y++)
            for (int x = 0; x <= box; x++)
                cube_row(&plan->padded, z, y)[x] =
                    map_coefficient(&view, rotations, order, shell_weights, x, y, z);
    *total = plan->padded.data->re;
    const status result = cube_backward(&plan->padded, plan->threads);
#pragma omp parallel for num_threads(plan->threads)
    for (int z = 0; z < box; z++) {
        for (int y = 0; y < box; y++) {
            const float *row =
                cube_real_row(&plan->padded, padded_place(z, box), padded_place(y, box));
            for (int x = 0; x < box; x++)
                map[((int64_t)z * box + y) * box + x] = row[padded_place(x, box)];
        }
    }
    return result;
}

static void destroy(void *made) {
    struct map_plan *plan = made;
    if (!plan)
        return;
    if (plan->forward)
        fftwf_destroy_plan(plan->forward);
    scratch_free(&plan->sums);
    scratch_free(&plan->contributions);
    scratch_free(&plan->spectra);
    cube_destroy(&plan->padded);
    free(plan);
}

static status transform_cube(struct device *device, struct cube cube, bool inverse) {
    return inverse ? cube_backward(&cube, device->threads) : cube_forward(&cube, device->threads);
}

const struct map_backend cpu_map = {.workspace_bytes = workspace_bytes,
                                    .plan = make_plan,
                                    .insert = insert,
                                    .sums = sums_of,
                                    .transform = transform,
                                    .destroy = destroy,
                                    .transform_cube = transform_cube};
