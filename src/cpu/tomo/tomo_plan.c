#include "cpu/tomo/tomo_plan.h"

#include "core/numbers.h"

#include <stdlib.h>

static int64_t lay_out(struct tomo_plan *plan, int slices, char *block) {
    const struct tomo_geometry *geometry = plan->geometry;
    const bool fourier = geometry->settings.algorithm == ALGORITHM_FOURIER;
    const int64_t pairs = (slices + 1) / 2;
    const size_t cell = sizeof(struct complex32);
    /* An odd number of cache lines between rows keeps them from competing for the same sets. */
    plan->row_pitch = geometry->padded + 8;
    plan->grid_pitch = geometry->grid + 8;
    const int64_t longest = larger(plan->row_pitch, plan->grid_pitch);

    struct carver carver = {.block = block};
    plan->dark = carve(&carver, (int64_t)slices * geometry->columns, sizeof(float));
    plan->open =
        carve(&carver, (int64_t)scan_flat_means(&geometry->scan) * slices * geometry->columns,
              sizeof(float));
    plan->ones = carve(&carver, geometry->settings.size, sizeof(float));
    plan->spectra =
        carve(&carver, pairs * geometry->view_count * geometry->padded + CPU_LANES, cell);
    plan->half_done =
        carve(&carver, fourier ? pairs * geometry->settings.size * plan->grid_pitch : 0, cell);
    plan->buffers = carve(&carver, plan->threads, sizeof *plan->buffers);
    for (int thread = 0; thread < plan->threads; thread++) {
        struct tomo_buffers own;
        const int64_t strip = CPU_TILE_HEIGHT * plan->grid_pitch;
        own.rows = carve(&carver, pairs * larger(strip + 8, longest), cell);
        own.spare = carve(&carver, CPU_TILE_HEIGHT * longest, cell);
        own.factors = carve(&carver, longest, cell);
        own.values = carve(&carver, longest, sizeof(float));
        own.halves[0] = carve(&carver, longest, sizeof(float));
        own.halves[1] = carve(&carver, longest, sizeof(float));
        own.tile = carve(&carver, (int64_t)CPU_RIMMED_CELLS * CPU_LANES, sizeof(float));
        if (block)
            plan->buffers[thread] = own;
    }
    return carved_bytes(&carver);
}

int64_t tomo_plan_bytes(const struct tomo_geometry *geometry, int slices, int threads) {
    struct tomo_plan plan = {.geometry = geometry, .threads = threads};
    return lay_out(&plan, slices, NULL);
}

static void tabulate_kernel(struct kernel_table *kernel, float beta) {
    for (int step = 0; step <= CPU_KERNEL_STEPS; step++) {
        for (int tap = 0; tap < CPU_KERNEL_TAPS; tap++) {
            const float distance = (float)step / CPU_KERNEL_STEPS + (float)tap - KERNEL_RADIUS;
            kernel->rows[step][0][tap] = kernel_value(distance, beta);
            kernel->rows[step][1][tap] = kernel_value(distance + 1.0F / CPU_KERNEL_STEPS, beta) -
                                         kernel_value(distance, beta);
        }
    }
}

/* FFTW_ESTIMATE picks the same algorithm on every rank and in every run, and so the same bits. */
static fftwf_plan plan_transform(const struct tomo_plan *plan, int length, int direction) {
    return fftwf_plan_dft_1d(length, (fftwf_complex *)plan->buffers->rows,
                             (fftwf_complex *)plan->buffers->spare, direction,
                             FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
}

status tomo_plan_create(struct device *device, const struct tomo_geometry *geometry, int slices,
                        struct tomo_plan **made) {
    assert(slices >= 1 && device->threads >= 1);
    struct tomo_plan *plan = *made = aligned_alloc(_Alignof(struct tomo_plan), sizeof *plan);
    if (!plan)
        return fail_memory("the plan");
    *plan = (struct tomo_plan){.geometry = geometry,
                               .device = device,
                               .loops = cpu_of(device)->tomo_loops,
                               .threads = device->threads};
    const status result = scratch_reserve(&plan->memory, lay_out(plan, slices, NULL));
    if (result)
        return result;
    lay_out(plan, slices, plan->memory.data);
    for (int column = 0; column < geometry->settings.size; column++)
        plan->ones[column] = 1;
    tabulate_kernel(&plan->kernel, geometry->beta);
    plan->row_forward = plan_transform(plan, geometry->padded, FFTW_FORWARD);
    plan->row_backward = plan_transform(plan, geometry->padded, FFTW_BACKWARD);
    plan->grid_forward = plan_transform(plan, geometry->grid, FFTW_FORWARD);
    plan->grid_backward = plan_transform(plan, geometry->grid, FFTW_BACKWARD);
    if (!plan->row_forward || !plan->row_backward || !plan->grid_forward || !plan->grid_backward)
        return fail_run("FFTW cannot plan transforms of %d and %d", geometry->padded,
                        geometry->grid);
    return tiling_create(geometry, CPU_TILE_WIDTH, CPU_TILE_HEIGHT, geometry->view_count,
                         &plan->tiling);
}

void tomo_transform_pair(const struct tomo_plan *plan, const struct tomo_batch *batch, int view,
                         int pair, const struct tomo_buffers *own, struct complex32 *spectrum,
                         int64_t *faults) {
    const struct tomo_geometry *geometry = plan->geometry;
    const int padded = geometry->padded;
    for (int half = 0; half < 2; half++) {
        const int slice = 2 * pair + half;
        if (slice == batch->slices) {
            memset(own->halves[half], 0, (size_t)padded * sizeof(float));
            break;
        }
        const struct line line =
            batch_line(&geometry->scan, batch->frames[ROLE_PROJECTION].data, batch_pitch(batch),
                       plan->dark, plan->open, batch->slices, geometry->views[view].frame,
                       geometry->views[view].flat_mix, slice);
        plan->loops->pad_line(&line, axis_at(batch->centers[slice]), padded,
                              geometry->settings.blends, own->values, own->halves[half], faults);
    }
    struct complex32 *restrict row = own->spare;
    const float *restrict first = own->halves[0];
    const float *restrict second = own->halves[1];
    for (int position = 0; position < padded; position++)
        row[position] = (struct complex32){first[position], second[position]};
    transform(plan->row_forward, row, spectrum);
}

void tomo_plan_destroy(struct tomo_plan *plan) {
    if (!plan)
        return;
    const fftwf_plan transforms[] = {plan->row_forward, plan->row_backward, plan->grid_forward,
                                     plan->grid_backward};
    for (size_t i = 0; i < COUNT_OF(transforms); i++)
        if (transforms[i])
            fftwf_destroy_plan(transforms[i]);
    tiling_destroy(&plan->tiling);
    scratch_free(&plan->memory);
    free(plan);
}
