/* The grid never exists whole: a thread gathers a strip of it and
 * transforms that strip while it is still in the cache. */
#include "cpu/tomo/tomo_fourier.h"

#include "core/clock.h"
#include "core/numbers.h"

#include <omp.h>

/* The phase comes from two short tables of sines. */
void tomo_fill_factors(const struct tomo_geometry *geometry, const struct gridding_view *view,
                       float fraction, struct complex32 *factors) {
    enum { BLOCK = 32 };
    const int padded = geometry->padded;
    struct complex32 fine[BLOCK];
    for (int k = 0; k < BLOCK; k++)
        fine[k] = shift_phase(k, fraction + view->offset, padded);
    for (int first = 0; first < padded / 2; first += BLOCK) {
        const struct complex32 coarse = shift_phase(first, fraction + view->offset, padded);
        for (int k = 0; k < BLOCK; k++) {
            const struct complex32 phase = complex_product(coarse, fine[k]);
            const float gain = view->weight * geometry->response[first + k];
            factors[first + k] = (struct complex32){gain * phase.re, gain * phase.im};
        }
    }
    factors[padded / 2] = (struct complex32){0, 0};
    for (int k = 1; k < padded / 2; k++)
        factors[padded - k] = (struct complex32){factors[k].re, -factors[k].im};
}

/* Moves a pair's slices from the axis fraction `common` to their own. */
static void shift_pair(struct complex32 *row, const double *centers, bool has_second, float common,
                       int padded) {
    const float first = axis_at(centers[0]).fraction - common;
    const float second = has_second ? axis_at(centers[1]).fraction - common : first;
    if (first == 0 && second == 0)
        return;
    for (int k = 1; k < padded / 2; k++) {
        const struct complex32 plus = row[k];
        const struct complex32 minus = row[padded - k];
        const struct complex32 a = shift_phase(k, first, padded);
        const struct complex32 b = shift_phase(k, second, padded);
        row[k] = pair_product(plus, minus, a, b);
        row[padded - k] = pair_product(minus, plus, (struct complex32){a.re, -a.im},
                                       (struct complex32){b.re, -b.im});
    }
}

static void make_spectra(const struct tomo_plan *plan, const struct tomo_batch *batch, int view,
                         const struct tomo_buffers *own, int64_t *faults) {
    const struct tomo_geometry *geometry = plan->geometry;
    const int pairs = (batch->slices + 1) / 2;
    const float common = axis_at(batch->centers[0]).fraction;
    for (int pair = 0; pair < pairs; pair++) {
        struct complex32 *row = own->rows + pair * plan->row_pitch;
        tomo_transform_pair(plan, batch, view, pair, own, row, faults);
        shift_pair(row, batch->centers + (ptrdiff_t)2 * pair, 2 * pair + 1 < batch->slices, common,
                   geometry->padded);
    }
    tomo_fill_factors(geometry, &geometry->views[view], common, own->factors);
    plan->loops->store_spectra(own->rows, plan->row_pitch, own->factors, geometry->padded, pairs,
                               plan->spectra + (int64_t)view * geometry->padded * pairs);
}

/* Fills the strip's rows, [pair][v][u], a tile at a time. */
static void gather_strip(const struct tomo_plan *plan, int strip, int pairs,
                         const struct tomo_buffers *own) {
    const int grid = plan->geometry->grid;
    const struct tile_piece *piece = plan->tiling.pieces + plan->tiling.strip_starts[strip];
    const struct tile_piece *end = plan->tiling.pieces + plan->tiling.strip_starts[strip + 1];
    while (piece < end) {
        const int first_u = wrapped(piece->u, grid);
        memset(own->tile, 0, sizeof(float) * CPU_RIMMED_CELLS * CPU_LANES);
        for (; piece < end && wrapped(piece->u, grid) == first_u; piece++)
            plan->loops->gather_piece(plan->geometry, &plan->kernel, piece, plan->spectra, pairs,
                                      own->tile);
        for (int v = 0; v < CPU_TILE_HEIGHT; v++) {
            const int64_t first_cell = (v + CPU_RIM) * CPU_RIMMED_WIDTH + CPU_RIM;
            for (int64_t pair = 0; pair < pairs; pair++) {
                struct complex32 *row = strip_row(plan, own, pair, v) + first_u;
                for (int u = 0; u < CPU_TILE_WIDTH; u++)
                    memcpy(&row[u], own->tile + (first_cell + u) * CPU_LANES + 2 * pair,
                           sizeof *row);
            }
        }
    }
}

/* Transforms the strip along u, and keeps the slice's rows of it, transposed. */
static void transform_strip(const struct tomo_plan *plan, int strip, int pairs,
                            const struct tomo_buffers *own) {
    const int grid = plan->geometry->grid;
    const int size = plan->geometry->settings.size;
    const int64_t pitch = plan->grid_pitch;
    const int first_v = wrapped(strip * CPU_TILE_HEIGHT - grid / 2, grid);
    for (int64_t pair = 0; pair < pairs; pair++) {
        for (int v = 0; v < CPU_TILE_HEIGHT; v++)
            transform(plan->grid_backward, strip_row(plan, own, pair, v), own->spare + v * pitch);
        for (int row = 0; row < size; row++) {
            const struct complex32 *source = own->spare + wrapped(row - size / 2, grid);
            struct complex32 *target = plan->half_done + (pair * size + row) * pitch + first_v;
            for (int v = 0; v < CPU_TILE_HEIGHT; v++)
                target[v] = source[v * pitch];
        }
    }
}

void tomo_gather_strips(const struct tomo_plan *plan, int pairs) {
    const int strips = plan->geometry->grid / CPU_TILE_HEIGHT;
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int turn = 0; turn < strips; turn++) {
        if (cpu_is_interrupted(plan->device))
            continue;
        const int strip = strip_in_turn(turn, strips);
        gather_strip(plan, strip, pairs, &plan->buffers[omp_get_thread_num()]);
        transform_strip(plan, strip, pairs, &plan->buffers[omp_get_thread_num()]);
    }
}

static void finish_row(const struct tomo_plan *plan, const struct tomo_batch *batch, int64_t pair,
                       int row, const struct tomo_buffers *own) {
    const struct tomo_geometry *geometry = plan->geometry;
    const int size = geometry->settings.size;
    const enum sample_type type = geometry->settings.output_type;
    /* Column size/2 comes out first; the columns before it, last. Copy those to their place. */
    struct complex32 *middle = own->spare + plan->grid_pitch;
    transform(plan->grid_backward, plan->half_done + (pair * size + row) * plan->grid_pitch,
              middle);
    struct complex32 *values = middle - size / 2;
    memcpy(values, values + geometry->grid, (size_t)(size / 2) * sizeof *values);
    for (int64_t slice = 2 * pair; slice < smaller(2 * pair + 2, batch->slices); slice++)
        plan->loops->store_row(
            slice % 2 ? &values->im : &values->re, 2, geometry->deapodization[row],
            geometry->deapodization, row, size, type,
            (char *)batch->output.data + (slice * size + row) * size * sample_bytes(type));
}

void tomo_run_fourier(const struct tomo_plan *plan, const struct tomo_batch *batch,
                      struct tomo_tally *tally) {
    const struct tomo_geometry *geometry = plan->geometry;
    const int pairs = (batch->slices + 1) / 2;
    const int size = geometry->settings.size;
    int64_t *faults = tally->faults;

    const double start = clock_seconds();
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 4) reduction(+ : faults[:PIXEL_FAULTS])
    for (int view = 0; view < geometry->view_count; view++)
        if (!cpu_is_interrupted(plan->device))
            make_spectra(plan, batch, view, &plan->buffers[omp_get_thread_num()], faults);

    const double filtered = clock_seconds();
    tomo_gather_strips(plan, pairs);

    const double gathered = clock_seconds();
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 32)
    for (int line = 0; line < pairs * size; line++)
        if (!cpu_is_interrupted(plan->device))
            finish_row(plan, batch, line / size, line % size, &plan->buffers[omp_get_thread_num()]);

    tally->seconds[STEP_FILTER] += filtered - start;
    tally->seconds[STEP_BACK_PROJECT] += gathered - filtered;
    tally->seconds[STEP_INVERSE] += clock_seconds() - gathered;
}
