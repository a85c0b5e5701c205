#include "run/coupled/coupled_slices.h"

#include "io/file/files.h"
#include "io/volume/checkpoint.h"
#include "run/coupled/saved_fields.h"
#include "run/coupled/solution.h"
#include "run/coupled/spread_problem.h"
#include "tomo/analytic/direct.h"
#include "tomo/resample/fitted_orbit.h"

#include <float.h>
#include <unistd.h>

/* What one solution is made from: a time of the scan, or a trial of a sweep. It points into itself.
 */
struct part {
    struct trial_scan scan;
    struct tomo_slices slices;
    int64_t time;
};

static int64_t slices_in_solution(const struct tomo_slices *slices) {
    return range_length(slices->recipe->slices);
}

static int64_t solution_count(const struct tomo_slices *slices) {
    return volume_count(&slices->recipe->volume) / slices_in_solution(slices);
}

static void take_part(const struct tomo_slices *slices, int64_t number, struct part *part) {
    *part = (struct part){.scan = {.file = *slices->file, .recipe = *slices->recipe},
                          .slices = *slices,
                          .time = slices->trials.set ? 0 : number};
    part->slices.file = &part->scan.file;
    part->slices.recipe = &part->scan.recipe;
    if (slices->trials.set)
        slices->trials.set(slices->trials.self, number, &part->scan);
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

/* It lies within one slice, as the next may be of another solution. */
static struct range input_piece(void *self, const struct band *band, int load, int64_t from,
                                int64_t transfer) {
    (void)load;
    const int64_t each = slice_bytes(self);
    const int64_t slices = smaller(from / each + 1, range_length(band->slices));
    return (struct range){from, smaller(from + transfer, slices * each)};
}

static status read_piece(void *self, struct reader *reader, const struct band *band, int load,
                         struct range piece, void *data) {
    (void)reader, (void)load;
    const struct tomo_slices *slices = self;
    const int64_t each = slices_in_solution(slices) * slice_bytes(slices);
    const struct range bytes = range_moved(piece, band->slices.start * slice_bytes(slices));
    const int64_t number = bytes.start / each;
    const struct path path = checkpoint_of_solution(slices->sink->output.request.path, number);
    return saved_fields_read_bytes(path.text, range_moved(bytes, -number * each), data);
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
    for (int64_t number = 0; number < solution_count(slices); number++) {
        struct part part;
        take_part(slices, number, &part);
        rows = range_hull(rows, spread_problem_rays(&part.slices, part.time).rows);
    }
    return preparation_raw_rows(&slices->recipe->steps, &slices->file->scan, rows);
}

/* Collective. */
static bool has_slices_to_do(const struct tomo_slices *slices, int64_t number) {
    const int64_t count = slices_in_solution(slices);
    const struct sink *sink = slices->sink;
    return ranks_any(sink->job->ranks, memchr(sink->own + number * count, 1, (size_t)count));
}

/* Collective. The solutions wait beside the output, and no work should be lost for want of room. */
static status check_room(const struct tomo_slices *slices) {
    const struct sink *sink = slices->sink;
    const struct volume_output *output = &sink->output;
    int64_t bytes = 0;
    for (int64_t number = 0; number < solution_count(slices); number++)
        if (has_slices_to_do(slices, number) &&
            access(checkpoint_of_solution(output->request.path, number).text, F_OK) != 0)
            bytes += slices_in_solution(slices) * slice_bytes(slices);
    status result = STATUS_OK;
    if (sink->job->ranks->rank == 0)
        result = file_system_check_room(output->claim.partial, bytes,
                                        checkpoint_folder(output->request.path).text);
    return ranks_agree(sink->job->ranks, result);
}

/* Collective. */
static status solve_part(struct tomo_slices *slices, int64_t number) {
    struct part part;
    take_part(slices, number, &part);
    const status result = solution_find(&part.slices, part.time, number);
    /* Each trial reads the same pixels. */
    if (slices->trials.set && number > 0)
        memcpy(part.slices.tally.counts, slices->tally.counts, sizeof slices->tally.counts);
    slices->tally = part.slices.tally;
    return result;
}

status coupled_slices_fill(struct tomo_slices *slices) {
    struct sink *sink = slices->sink;
    struct job *job = sink->job;
    status result = sink_take_device(sink, coupled_slices_rows(slices));
    if (!result)
        result = check_room(slices);
    for (int64_t number = 0; number < solution_count(slices) && !result; number++)
        if (has_slices_to_do(slices, number))
            result = solve_part(slices, number);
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
