/* Both directions work in the plan of filtered back-projection, a strip of the grid at a time. */
#include "cpu/tomo/fourier_pair.h"

#include "cpu/runtime/device.h"
#include "cpu/tomo/tomo_fourier.h"

#include <omp.h>
#include <stdlib.h>

struct pair_plan {
    struct tomo_plan *gridding;
    struct patchwork patchwork;
};

static const struct patch_shape patch_shape = {
    .columns = CPU_PATCH_COLUMNS, .rows = CPU_PATCH_ROWS, .most_samples = UINT32_MAX};

static int pairs_in(const struct fourier_batch *batch) {
    return (batch->slices + 1) / 2;
}

static const struct tomo_buffers *own_buffers(const struct tomo_plan *plan) {
    return &plan->buffers[omp_get_thread_num()];
}

/* The columns that come before the periodic row's end. */
static int columns_unwrapped(struct pair_line line) {
    return (int)smaller(line.columns, line.length - line.start);
}

VECTOR_CLONES static void read_line(struct pair_line line, struct complex32 *restrict row) {
    memset(row, 0, (size_t)line.length * sizeof *row);
    const int turn = columns_unwrapped(line);
    for (int column = 0; column < turn; column++)
        row[line.start + column] = pair_line_read(&line, column);
    for (int column = turn; column < line.columns; column++)
        row[column - turn] = pair_line_read(&line, column);
}

VECTOR_CLONES static void write_line(struct pair_line line, const struct complex32 *restrict row,
                                     bool adds) {
    const int turn = columns_unwrapped(line);
    for (int column = 0; column < turn; column++)
        pair_line_write(&line, column, row[line.start + column], adds);
    for (int column = turn; column < line.columns; column++)
        pair_line_write(&line, column, row[column - turn], adds);
}

/* Lines count through the rows of each pair in turn, as in `half_done`. */
static struct pair_line line_of_voxels(const struct tomo_geometry *geometry,
                                       const struct fourier_batch *batch, int line) {
    const int size = geometry->settings.size;
    return pair_line_of_row(batch, line / size, line % size, geometry->deapodization, size,
                            geometry->grid);
}

static struct complex32 *spectra_of_view(const struct tomo_plan *plan, int view, int pairs) {
    return plan->spectra + (int64_t)view * plan->geometry->padded * pairs;
}

static void view_to_spectra(const struct tomo_plan *plan, const struct fourier_batch *batch,
                            int index) {
    const struct tomo_buffers *own = own_buffers(plan);
    const struct gridding_view *view = &plan->geometry->views[index];
    const int padded = plan->geometry->padded;
    const int pairs = pairs_in(batch);
    for (int pair = 0; pair < pairs; pair++) {
        read_line(pair_line_of_view(batch, pair, view, padded), own->spare);
        transform(plan->row_forward, own->spare, own->rows + pair * plan->row_pitch);
    }
    tomo_fill_factors(plan->geometry, view, 0, own->factors);
    plan->loops->store_spectra(own->rows, plan->row_pitch, own->factors, padded, pairs,
                               spectra_of_view(plan, index, pairs));
}

static void spectra_to_view(const struct tomo_plan *plan, const struct fourier_batch *batch,
                            int index) {
    const struct tomo_buffers *own = own_buffers(plan);
    const struct gridding_view *view = &plan->geometry->views[index];
    const int padded = plan->geometry->padded;
    const int highest = plan->geometry->highest;
    const int pairs = pairs_in(batch);
    tomo_fill_factors(plan->geometry, view, 0, own->factors);
    plan->loops->load_spectra(spectra_of_view(plan, index, pairs), own->factors, padded, pairs,
                              own->rows, plan->row_pitch);
    for (int pair = 0; pair < pairs; pair++) {
        struct complex32 *row = own->rows + pair * plan->row_pitch;
        /* No patch has written these frequencies. */
        memset(row + highest + 1, 0, (size_t)(padded - 2 * highest - 1) * sizeof *row);
        transform(plan->row_backward, row, own->spare);
        write_line(pair_line_of_view(batch, pair, view, padded), own->spare, batch->adds);
    }
}

/* Takes a strip of columns from `half_done`, and transforms them into rows of the grid. */
static void make_strip(const struct tomo_plan *plan, int first_v, int64_t pair) {
    enum { AHEAD = 16 }; /* rows that are fetched while earlier ones are copied */
    const struct tomo_buffers *own = own_buffers(plan);
    const int grid = plan->geometry->grid;
    const int size = plan->geometry->settings.size;
    const int64_t pitch = plan->grid_pitch;
    int columns[CPU_PATCH_ROWS];
    for (int v = 0; v < CPU_PATCH_ROWS; v++) {
        columns[v] = wrapped(first_v + v, grid);
        memset(own->spare + v * pitch + size - size / 2, 0,
               (size_t)(grid - size) * sizeof *own->spare);
    }
    for (int row = 0; row < size; row++) {
        const struct complex32 *source = plan->half_done + (pair * size + row) * pitch;
        const struct complex32 *coming = source + smaller(AHEAD, size - 1 - row) * pitch;
        __builtin_prefetch(coming + columns[0]);
        __builtin_prefetch(coming + columns[CPU_PATCH_ROWS / 2]);
        __builtin_prefetch(coming + columns[CPU_PATCH_ROWS - 1]);
        struct complex32 *target = own->spare + wrapped(row - size / 2, grid);
        for (int v = 0; v < CPU_PATCH_ROWS; v++)
            target[v * pitch] = source[columns[v]];
    }
    for (int v = 0; v < CPU_PATCH_ROWS; v++)
        transform(plan->grid_forward, own->spare + v * pitch, strip_row(plan, own, pair, v));
}

/* Copies a patch from the strip to the thread's tile, with the pairs across the lanes. */
static void load_patch(const struct tomo_plan *plan, int first_u, int pairs) {
    const struct tomo_buffers *own = own_buffers(plan);
    const int grid = plan->geometry->grid;
    const int64_t pair_pitch = strip_row(plan, own, 1, 0) - strip_row(plan, own, 0, 0);
    float *cell = own->tile;
    for (int v = 0; v < CPU_PATCH_ROWS; v++) {
        const struct complex32 *row = strip_row(plan, own, 0, v);
        for (int u = 0; u < CPU_PATCH_COLUMNS; u++, cell += CPU_LANES) {
            const struct complex32 *source = row + wrapped(first_u + u, grid);
            for (int64_t pair = 0; pair < pairs; pair++)
                memcpy(cell + 2 * pair, source + pair * pair_pitch, sizeof *source);
        }
    }
}

static void interpolate_strip(const struct pair_plan *both, int strip, int pairs) {
    const struct tomo_plan *plan = both->gridding;
    const struct patchwork *patchwork = &both->patchwork;
    const struct patch *patch = patchwork->patches + patchwork->strip_starts[strip];
    const struct patch *end = patchwork->patches + patchwork->strip_starts[strip + 1];
    for (int pair = 0; pair < pairs && patch < end; pair++)
        make_strip(plan, patch->v, pair);
    for (; patch < end; patch++) {
        load_patch(plan, patch->u, pairs);
        plan->loops->interpolate_patch(plan->geometry, &plan->kernel, patch, patchwork->places,
                                       own_buffers(plan)->tile, pairs, plan->spectra);
    }
}

static status forward(void *made, const struct fourier_batch *batch) {
    const struct pair_plan *both = made;
    const struct tomo_plan *plan = both->gridding;
    const struct tomo_geometry *geometry = plan->geometry;
    const int pairs = pairs_in(batch);
    const int strips = both->patchwork.strip_count;
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 32)
    for (int line = 0; line < pairs * geometry->settings.size; line++) {
        if (cpu_is_interrupted(plan->device))
            continue;
        struct complex32 *row = own_buffers(plan)->spare;
        read_line(line_of_voxels(geometry, batch, line), row);
        transform(plan->grid_forward, row, plan->half_done + line * plan->grid_pitch);
    }
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int turn = 0; turn < strips; turn++)
        if (!cpu_is_interrupted(plan->device))
            interpolate_strip(both, strip_in_turn(turn, strips), pairs);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 4)
    for (int view = 0; view < geometry->view_count; view++)
        if (!cpu_is_interrupted(plan->device))
            spectra_to_view(plan, batch, view);
    return STATUS_OK;
}

static status adjoint(void *made, const struct fourier_batch *batch) {
    const struct pair_plan *both = made;
    const struct tomo_plan *plan = both->gridding;
    const struct tomo_geometry *geometry = plan->geometry;
    const int pairs = pairs_in(batch);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 4)
    for (int view = 0; view < geometry->view_count; view++)
        if (!cpu_is_interrupted(plan->device))
            view_to_spectra(plan, batch, view);
    tomo_gather_strips(plan, pairs);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 32)
    for (int line = 0; line < pairs * geometry->settings.size; line++) {
        if (cpu_is_interrupted(plan->device))
            continue;
        struct complex32 *row = own_buffers(plan)->spare;
        transform(plan->grid_backward, plan->half_done + line * plan->grid_pitch, row);
        write_line(line_of_voxels(geometry, batch, line), row, batch->adds);
    }
    return STATUS_OK;
}

static int64_t workspace_bytes(const struct device *device, const struct tomo_geometry *geometry,
                               int slices) {
    return tomo_plan_bytes(geometry, slices, device->threads) +
           patchwork_bytes(geometry, patch_shape);
}

static status make_plan(struct device *device, const struct tomo_geometry *geometry, int slices,
                        void **made) {
    struct pair_plan *both = *made = memory_zeroed(1, sizeof *both);
    if (!both)
        return fail_memory("the plan");
    const status result = tomo_plan_create(device, geometry, slices, &both->gridding);
    return result ? result : patchwork_create(geometry, patch_shape, &both->patchwork);
}

static void destroy(void *made) {
    struct pair_plan *both = made;
    tomo_plan_destroy(both->gridding);
    patchwork_destroy(&both->patchwork);
    free(both);
}

const struct fourier_backend cpu_fourier = {.best_slices = CPU_LANES,
                                            .workspace_bytes = workspace_bytes,
                                            .plan = make_plan,
                                            .forward = forward,
                                            .adjoint = adjoint,
                                            .destroy = destroy};
