#include "tomo/method/direct_method.h"

#include "tomo/analytic/direct.h"
#include "tomo/method/ramp_filter.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

/* Each back-projection reads and writes all sums, which costs about as much as four frames. */
enum { ENOUGH_FRAMES = 64 };

/* On the device. */
struct direct_buffers {
    struct direct_matrix *matrices;
    float *smoothing;
    float *filtered; /* the frames that wait to be back-projected */
    float *sums;     /* of the band's voxels */
};

struct direct {
    struct geometry geometry;
    struct voxel_grid grid;
    struct direct_field field;
    struct ramp_filter filter;
    int width;           /* of what is kept of a filtered row */
    int smoothing_reach; /* in rows */
    struct direct_matrix *matrices;
    bool is_level;

    struct device *device; /* NULL until it is planned */
    struct method_sizes sizes;
    void *workspace;
    int64_t workspace_bytes;
    struct direct_buffers buffers;

    /* Of the band in hand. */
    struct range slices, rows;
    struct range waiting; /* frames that are filtered, but not yet in the sums */
};

static status check(const struct method_setup *setup) {
    if (setup->axis_is_tilted)
        return fail_input("--center TOP,BOTTOM does not apply to this geometry or grid; give one "
                          "centre, and the axis's tilt as --roll DEG");
    if (setup->algorithm_was_given && setup->settings.algorithm == ALGORITHM_FOURIER)
        return fail_input("--algorithm fourier does not apply to this geometry or grid, which is "
                          "back-projected directly; leave it out, or give --algorithm direct");
    return direct_check(&setup->geometry, &setup->grid, setup->settings.size);
}

static void aim(struct direct *direct, const struct method_setup *setup) {
    direct->geometry = setup->geometry;
    direct->field = direct_field_of(&setup->geometry, &direct->grid, setup->settings.size);
    direct->is_level =
        direct_make_matrices(&setup->geometry, &direct->grid, direct->width, direct->matrices);
}

static status create(const struct method_setup *setup, void **self) {
    const struct geometry *geometry = &setup->geometry;
    struct direct *direct = *self = memory_zeroed(1, sizeof *direct);
    if (!direct)
        return fail_memory("the method");
    const struct ramp_filter filter = ramp_filter_of(&setup->settings, geometry->columns);
    const double reach = direct_reach(geometry, &setup->grid, setup->settings.size);
    const int64_t width = round_up(2 * ((int64_t)reach + 4 + DIRECT_BORDER), 32);
    *direct = (struct direct){.grid = setup->grid,
                              .filter = filter,
                              .width = (int)smaller(filter.padded, width),
                              .smoothing_reach = direct_smoothing_reach(geometry, &setup->grid),
                              .matrices = memory_zeroed(geometry->count, sizeof *direct->matrices)};
    if (!direct->matrices)
        return fail_memory("the geometry");
    aim(direct, setup);
    return STATUS_OK;
}

static struct box needs(const void *self, struct box voxels) {
    const struct direct *direct = self;
    struct box box =
        box_of_size(direct->geometry.count, direct->geometry.rows, direct->geometry.columns);
    const struct range rows = direct_rows_for(&direct->geometry, direct->matrices, voxels);
    box.rows = range_overlap(box.rows, (struct range){rows.start - direct->smoothing_reach,
                                                      rows.stop + direct->smoothing_reach});
    return box;
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fbp->best_slices;
}

/* Whole groups, and for a thin band no more than would take the room of its sums. */
static int64_t most_waiting(struct method_sizes sizes) {
    const int64_t wanted = smaller(ENOUGH_FRAMES, sizes.band_slices);
    return smaller(round_up(wanted, sizes.band.group), sizes.band.frames);
}

static void carve_buffers(struct direct *direct, struct method_sizes sizes, struct carver *carver) {
    const int64_t frame_size = (sizes.band.rows + 1) * direct->width;
    const int64_t slice_size = direct->grid.rows * direct->grid.columns;
    struct direct_buffers *buffers = &direct->buffers;
    ramp_filter_carve(&direct->filter, sizes.band, carver);
    buffers->matrices = carve(carver, sizes.band.frames, sizeof *buffers->matrices);
    buffers->smoothing = carve(carver, 2 * direct->smoothing_reach + 1, sizeof(float));
    buffers->filtered = carve(carver, most_waiting(sizes) * frame_size, sizeof(float));
    buffers->sums = carve(carver, sizes.band_slices * slice_size, sizeof(float));
}

static int64_t workspace_bytes(const struct direct *direct, struct method_sizes sizes) {
    struct direct trial = *direct;
    struct carver measure = {0};
    carve_buffers(&trial, sizes, &measure);
    return carved_bytes(&measure);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    (void)device;
    const struct direct *direct = self;
    return (struct method_bytes){.band = workspace_bytes(direct, sizes) +
                                         ramp_filter_transform_bytes(&direct->filter, sizes.band)};
}

static status send_views(struct direct *direct) {
    struct ramp_filter *filter = &direct->filter;
    const int64_t count = direct->geometry.count;
    struct cone_view *views = memory_zeroed(count, sizeof *views);
    if (!views)
        return fail_memory("the geometry");
    const status result = direct_make_views(&direct->geometry, filter->blends, filter->padded,
                                            views, &filter->redundancy);
    if (!result)
        device_copy_bytes(direct->device, filter->views, views, count * (int64_t)sizeof *views);
    free(views);
    device_copy_bytes(direct->device, direct->buffers.matrices, direct->matrices,
                      count * (int64_t)sizeof *direct->matrices);
    return result;
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct direct *direct = self;
    assert(!direct->device);
    direct->device = device;
    direct->sizes = sizes;
    direct->workspace_bytes = workspace_bytes(direct, sizes);
    status result = device_allocate(device, direct->workspace_bytes, &direct->workspace);
    if (result)
        return result;
    carve_buffers(direct, sizes, &(struct carver){.block = direct->workspace});
    result = ramp_filter_send_response(&direct->filter, device, direct->grid.width);
    if (!result)
        result = direct_send_smoothing(&direct->geometry, &direct->grid, device,
                                       direct->buffers.smoothing);
    return result ? result : send_views(direct);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct direct *direct = self;
    assert(direct->device && setup->geometry.count <= direct->sizes.band.frames);
    aim(direct, setup);
    return send_views(direct);
}

static status begin(void *self, struct box voxels) {
    struct direct *direct = self;
    direct->slices = voxels.frames;
    direct->rows = needs(direct, voxels).rows;
    direct->waiting = (struct range){0, 0};
    assert(range_length(direct->slices) <= direct->sizes.band_slices);
    assert(range_length(direct->rows) <= direct->sizes.band.rows);
    return STATUS_OK;
}

static struct direct_frames waiting_frames(const struct direct *direct) {
    return (struct direct_frames){.grid = {.columns = direct->width,
                                           .rows = (int)range_length(direct->rows) + 1,
                                           .frames = (int)range_length(direct->waiting)},
                                  .first_row = (int)direct->rows.start,
                                  .values = direct->buffers.filtered};
}

static struct grid grid_of_slices(const struct direct *direct, struct range slices) {
    return (struct grid){.columns = (int)direct->grid.columns,
                         .rows = (int)direct->grid.rows,
                         .frames = (int)range_length(slices)};
}

static status filter_group(struct direct *direct, struct array projections, double *seconds) {
    struct device *device = direct->device;
    const struct passes *passes = device->backend->passes;
    const struct orbit *orbit = &direct->geometry.orbit;
    const struct cone_band band = {
        .source = direct->geometry.beam == BEAM_CONE ? (float)orbit->source : INFINITY,
        .middle_row = (float)orbit->central_row,
        .aspect = (float)orbit->aspect,
        .first_row = (int)direct->rows.start,
        .axis = axis_at(orbit->center),
        .views = direct->filter.views};
    struct direct_keep_pass keep = {.to = waiting_frames(direct),
                                    .reach = direct->smoothing_reach,
                                    .weights = direct->buffers.smoothing};
    status result = passes_begin(device);
    if (!result)
        result = ramp_filter_run(&direct->filter, device, band, projections, &keep.from);
    if (result)
        return result;
    struct grid over = keep.to.grid;
    over.frames = keep.from.count;
    passes->direct_keep(device, &keep, over);
    direct->waiting.stop = projections.box.frames.stop;
    return passes_finish(device, seconds);
}

static status back_project(struct direct *direct, double *seconds) {
    const struct passes *passes = direct->device->backend->passes;
    const struct direct_projection projection = {.frames = waiting_frames(direct),
                                                 .matrices = direct->buffers.matrices +
                                                             direct->waiting.start,
                                                 .is_level = direct->is_level,
                                                 .field = direct->field,
                                                 .grid = grid_of_slices(direct, direct->slices),
                                                 .first_slice = (int)direct->slices.start,
                                                 .is_first = direct->waiting.start == 0,
                                                 .sums = direct->buffers.sums};
    const status result = passes_begin(direct->device);
    if (result)
        return result;
    passes->project_direct(direct->device, &projection);
    direct->waiting.start = direct->waiting.stop;
    return passes_finish(direct->device, seconds);
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    struct direct *direct = self;
    assert(projections.box.frames.start == direct->waiting.stop);
    assert(projections.box.rows.start == direct->rows.start &&
           projections.box.rows.stop == direct->rows.stop);
    const status result = filter_group(direct, projections, &tally->seconds[STEP_FILTER]);
    const int64_t room = most_waiting(direct->sizes) - range_length(direct->waiting);
    const int64_t to_come = direct->geometry.count - direct->waiting.stop;
    if (result || (to_come > 0 && smaller(to_come, direct->sizes.band.group) <= room))
        return result;
    return back_project(direct, &tally->seconds[STEP_BACK_PROJECT]);
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    const struct direct *direct = self;
    const struct passes *passes = direct->device->backend->passes;
    const struct range slices = batch->voxels.box.frames;
    assert(direct->waiting.start == direct->geometry.count && batch->voxels.type == SAMPLE_FLOAT32);
    assert(slices.start >= direct->slices.start && slices.stop <= direct->slices.stop);
    const struct grid grid = grid_of_slices(direct, slices);
    const int before = (int)(slices.start - direct->slices.start);
    const struct direct_store_pass store = {.field = direct->field,
                                            .grid = grid,
                                            .first_slice = (int)slices.start,
                                            .sums = direct->buffers.sums +
                                                    grid_place(grid, 0, 0, before),
                                            .output = batch->voxels.data};
    const status result = passes_begin(direct->device);
    if (result)
        return result;
    passes->direct_store(direct->device, &store, grid);
    return passes_finish(direct->device, &tally->seconds[STEP_BACK_PROJECT]);
}

static void destroy(void *self) {
    struct direct *direct = self;
    device_release(direct->device, direct->workspace, direct->workspace_bytes);
    free(direct->matrices);
    free(direct);
}

const struct method_kind direct_method = {.algorithm = "direct",
                                          .check = check,
                                          .create = create,
                                          .needs = needs,
                                          .best_slices = best_slices,
                                          .bytes = bytes,
                                          .plan = plan,
                                          .change_views = change_views,
                                          .begin = begin,
                                          .take = take,
                                          .make = make,
                                          .destroy = destroy};
