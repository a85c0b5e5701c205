#include "run/coupled/solved_slices.h"

#include "tomo/analytic/direct.h"
#include "tomo/passes_run.h"
#include "tomo/resample/fitted_orbit.h"

#include <float.h>

/* Where one of the sink's slices lies in the solutions. */
struct source {
    int64_t solution;
    int64_t slice; /* the first that it is made from, in that solution's file */
    double share;  /* of the next one */
};

/* The solved voxels that one slice is made from. */
static struct box box_for_slice(const struct tomo_recipe *recipe) {
    struct box box = recipe->solved.wanted;
    const bool is_thicker = recipe->solved.grid.thickness > recipe->grid.thickness;
    box.frames = (struct range){0, is_thicker ? smaller(2, range_length(box.frames)) : 1};
    return box;
}

static int64_t slice_bytes(const struct tomo_slices *slices) {
    const int64_t voxels = box_size(box_for_slice(slices->recipe));
    assert(voxels > 0);
    return voxels * (int64_t)sizeof(float);
}

static struct source source_of(const struct tomo_recipe *recipe, int64_t number) {
    const int64_t count = range_length(recipe->slices);
    assert(count > 0);
    const struct range solved = recipe->solved.wanted.frames;
    const double place =
        domain_place_of(&recipe->solved, &recipe->grid, recipe->slices.start + number % count);
    const int64_t first = clamped((int64_t)floor(place), solved.start,
                                  solved.stop - range_length(box_for_slice(recipe).frames));
    return (struct source){
        .solution = number / count, .slice = first - solved.start, .share = place - (double)first};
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
    (void)share;
    maker->output_slots = 2;
    maker->least_transfer = sizeof(float);
    maker->sample_runs = 16;
    int64_t bytes = 0;
    int64_t batch = backend->fbp->best_slices;
    do {
        maker->band_slices = maker->batch_slices = batch;
        maker->input_bytes = batch * slice_bytes(slices);
        bytes = sink_device_bytes(sink);
        batch = round_up(batch / 2, 2);
    } while (bytes > budget_device_left(budget) && maker->batch_slices > 2);
    slices->mask = mask_of(slices);
    return budget_check_smallest(budget, bytes);
}

/* It lies within one slice, as each is made from its own part of a solution. */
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
    const int64_t number = piece.start / slice_bytes(slices);
    const struct source source = source_of(slices->recipe, band->slices.start + number);
    const int64_t start =
        source.slice * box_frame_size(slices->recipe->solved.wanted) * (int64_t)sizeof(float);
    const struct range bytes = range_moved(piece, start - number * slice_bytes(slices));
    return slices->solutions.read(slices->solutions.self, source.solution, bytes, data);
}

static status make(void *self, const struct band *band, struct range numbers, const void *input,
                   void *output, double *seconds) {
    (void)band;
    const struct tomo_slices *slices = self;
    struct device *device = slices->sink->job->context->device;
    const struct passes *passes = device->backend->passes;
    const struct tomo_recipe *recipe = slices->recipe;
    const struct box voxels = tomo_voxels_of(recipe, numbers);
    struct solution_store_pass store = {.from = grid_of_box(box_for_slice(recipe)),
                                        .grid = grid_of_box(voxels),
                                        .step =
                                            (float)(recipe->grid.width / recipe->solved.grid.width),
                                        .field = slices->mask,
                                        .first_slice = (int)voxels.frames.start,
                                        .solved = input,
                                        .output = output};
    for (int64_t number = numbers.start; number < numbers.stop; number++)
        store.shares[number - numbers.start] = (float)source_of(recipe, number).share;
    const status result = passes_begin(device);
    if (result)
        return result;
    passes->solution_store(device, &store, store.grid);
    return passes_finish(device, seconds);
}

/* Nothing is counted while slices are written. */
static void restart(void *self) {
    (void)self;
}

void solved_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                          struct sink *sink, struct tomo_slices *slices) {
    tomo_slices_begin(recipe, input, sink, slices);
    struct slice_maker *maker = &sink->maker;
    maker->plan = plan;
    maker->input_piece = input_piece;
    maker->read = read_piece;
    maker->make = make;
    maker->restart = restart;
}
