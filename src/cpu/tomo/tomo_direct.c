#include "cpu/tomo/tomo_direct.h"

#include "core/clock.h"
#include "tomo/analytic/slice.h"

#include <omp.h>

/* Rows of a slice that are summed together, so that a view is loaded once for all of them. */
enum { BAND = 8 };

static float *filtered_row(const struct tomo_plan *plan, int64_t slice, int view) {
    return &plan->spectra->re +
           (slice * plan->geometry->view_count + view) * plan->geometry->padded;
}

static void filter_view(const struct tomo_plan *plan, const struct tomo_batch *batch, int view,
                        const struct tomo_buffers *own, int64_t *faults) {
    const struct tomo_geometry *geometry = plan->geometry;
    const int padded = geometry->padded;
    for (int pair = 0; 2 * pair < batch->slices; pair++) {
        tomo_transform_pair(plan, batch, view, pair, own, own->rows, faults);
        for (int k = 0; k < padded; k++) {
            const float gain =
                geometry->views[view].weight * centered_response(geometry->response, k, padded);
            own->rows[k] = (struct complex32){gain * own->rows[k].re, gain * own->rows[k].im};
        }
        transform(plan->row_backward, own->rows, own->spare);
        float *first = filtered_row(plan, (int64_t)2 * pair, view);
        float *second = filtered_row(plan, (int64_t)2 * pair + 1, view);
        for (int position = 0; position < padded; position++) {
            first[position] = own->spare[position].re;
            second[position] = own->spare[position].im;
        }
    }
}

static void project_band(const struct tomo_plan *plan, const struct tomo_batch *batch,
                         int64_t slice, int first_row, const struct tomo_buffers *own) {
    const struct tomo_geometry *geometry = plan->geometry;
    const int size = geometry->settings.size;
    const enum sample_type type = geometry->settings.output_type;
    const int64_t rows = smaller(BAND, size - first_row);
    const float fraction = axis_at(batch->centers[slice]).fraction;
    float *sums = &own->spare->re;
    memset(sums, 0, (size_t)(rows * size) * sizeof *sums);
    for (int view = 0; view < geometry->view_count; view++)
        for (int64_t i = 0; i < rows; i++)
            plan->loops->project_row(filtered_row(plan, slice, view) + geometry->padded / 2,
                                     &geometry->views[view], fraction, first_row + (int)i, size,
                                     sums + i * size);
    for (int64_t i = 0; i < rows; i++)
        plan->loops->store_row(sums + i * size, 1, 1, plan->ones, first_row + (int)i, size, type,
                               (char *)batch->output.data +
                                   (slice * size + first_row + i) * size * sample_bytes(type));
}

void tomo_run_direct(const struct tomo_plan *plan, const struct tomo_batch *batch,
                     struct tomo_tally *tally) {
    const int bands = (int)divide_up(plan->geometry->settings.size, BAND);
    int64_t *faults = tally->faults;

    const double start = clock_seconds();
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic, 4) reduction(+ : faults[:PIXEL_FAULTS])
    for (int view = 0; view < plan->geometry->view_count; view++)
        if (!cpu_is_interrupted(plan->device))
            filter_view(plan, batch, view, &plan->buffers[omp_get_thread_num()], faults);

    const double filtered = clock_seconds();
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int task = 0; task < batch->slices * bands; task++)
        if (!cpu_is_interrupted(plan->device))
            project_band(plan, batch, task / bands, task % bands * BAND,
                         &plan->buffers[omp_get_thread_num()]);

    tally->seconds[STEP_FILTER] += filtered - start;
    tally->seconds[STEP_BACK_PROJECT] += clock_seconds() - filtered;
}
