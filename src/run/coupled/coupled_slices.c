#include "run/coupled/coupled_slices.h"

#include "io/volume/checkpoint.h"
#include "run/coupled/saved_fields.h"
#include "run/coupled/solution.h"
#include "run/coupled/spread_problem.h"
#include "tomo/analytic/direct.h"
#include "tomo/resample/fitted_orbit.h"

#include <float.h>

static int64_t time_count(const struct tomo_slices *slices) {
    return larger(1, slices->recipe->volume.times);
}

static int64_t slice_bytes(const struct tomo_slices *slices) {
    return slices->recipe->grid.rows * slices->recipe->grid.columns * (int64_t)sizeof(float);
}

/* The cylinder within which the analytic methods give values. Views that they refuse have none. */
static struct direct_field mask_of(const struct tomo_slices *slices) {
    const struct tomo_recipe *recipe = slices->recipe;
    const struct geometry views = tomo_geometry_of(slices->file, recipe, slices->viewed_frames);
    struct fitted_orbit fit = {0};
    const bool is_fitted =
        views.free_views && fitted_orbit_create(&views, recipe->fbp.blends, &fit) == STATUS_OK;
    struct direct_field mask =
        direct_field_of(is_fitted ? &fit.geometry : &views, &recipe->grid, recipe->fbp.size);
    fitted_orbit_free(&fit);
    if (views.free_views && !is_fitted)
        mask.radius = FLT_MAX;
    mask.bottom = -FLT_MAX;
    mask.top = FLT_MAX;
    return mask;
}

static status plan(void *self, struct range *share) {
    struct tomo_slices *slices = self;
    struct sink *sink = slices->sink;
    struct slice_maker *maker = &sink->maker;
    const struct budget *budget = &sink->job->budget;
    const struct backend *backend = sink->job->context->device->backend;
    *share = coupled_slices_rows(slices);
    maker->output_slots = 2;
    maker->least_transfer = sizeof(float);
    maker->sample_runs = 16;
    int64_t bytes = 0;
    int64_t batch = backend->fbp->best_slices;
    do {
        maker->band_slices = maker->batch_slices = batch;
        maker->input_bytes = batch * slice_bytes(slices);
        bytes = sink_device_bytes(maker, sink_volume(sink), sink->own_count);
        batch = round_up(batch / 2, 2);
    } while (bytes > budget_device_left(budget) && maker->batch_slices > 2);
    slices->mask = mask_of(slices);
    return budget_check_smallest(budget, bytes);
}

static struct range input_piece(void *self, const struct band *band, int load, int64_t from,
                                int64_t transfer) {
    (void)load;
    return (struct range){from,
                          smaller(from + transfer, range_length(band->slices) * slice_bytes(self))};
}

static status read_piece(void *self, struct reader *reader, const struct band *band, int load,
                         struct range piece, void *data) {
    (void)reader, (void)load;
    const struct tomo_slices *slices = self;
    const int64_t period = slices->recipe->volume.slices;
    const struct path path =
        checkpoint_of_solution(slices->sink->output.request.path, band->slices.start / period);
    return saved_fields_read_bytes(
        path.text, range_moved(piece, band->slices.start % period * slice_bytes(slices)), data);
}

static status make(void *self, const struct band *band, struct range numbers, const void *input,
                   void *output, double *seconds) {
    (void)band;
    const struct tomo_slices *slices = self;
    struct device *device = slices->sink->job->context->device;
    const struct passes *passes = device->backend->passes;
    const struct box voxels = tomo_voxels_of(slices->recipe, numbers);
    const struct direct_store_pass store = {.field = slices->mask,
                                            .grid = grid_of_box(voxels),
                                            .first_slice = (int)voxels.frames.start,
                                            .sums = input,
                                            .output = output};
    const status result = passes->begin(device);
    if (result)
        return result;
    passes->direct_store(device, &store, store.grid);
    int64_t counts[COUNTERS] = {0};
    return passes->finish(device, seconds, counts);
}

/* Nothing is counted while slices are written. */
static void restart(void *self) {
    (void)self;
}

void coupled_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                           struct sink *sink, struct tomo_slices *slices) {
    tomo_slices_begin(recipe, input, sink, slices);
    struct slice_maker *maker = &sink->maker;
    maker->plan = plan;
    maker->input_piece = input_piece;
    maker->read = read_piece;
    maker->make = make;
    maker->restart = restart;
}

struct range coupled_slices_rows(const struct tomo_slices *slices) {
    struct range rows = {0, 0};
    for (int64_t time = 0; time < time_count(slices); time++)
        rows = range_hull(rows, spread_problem_rays(slices, time).rows);
    return preparation_raw_rows(&slices->recipe->steps, &slices->file->scan, rows);
}

/* Collective. */
static bool has_slices_to_do(const struct sink *sink, int64_t time) {
    const int64_t period = sink->maker.period;
    return ranks_any(sink->job->ranks, memchr(sink->own + time * period, 1, (size_t)period));
}

status coupled_slices_fill(struct tomo_slices *slices) {
    struct sink *sink = slices->sink;
    struct job *job = sink->job;
    status result = sink_take_device(sink, coupled_slices_rows(slices));
    for (int64_t time = 0; time < time_count(slices) && !result; time++)
        if (has_slices_to_do(sink, time))
            result = solution_find(slices, time);
    job_end_phase(job, PHASE_SOLVE);
    if (result)
        return volume_output_confirm(&sink->output, result, &job->inputs);
    double solving[STAGE_COUNT];
    memcpy(solving, job->busy, sizeof solving);
    result = sink_fill(sink);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        job->busy[stage] += solving[stage];
    return result;
}
