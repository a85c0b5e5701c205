#include "tomo/method/cone_method.h"

#include "core/memory.h"
#include "tomo/method/ramp_filter.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

struct cone {
    struct scan scan;
    struct cone_shape shape;
    struct fbp_settings settings;
    struct ramp_filter filter;
    int width; /* of what is kept of a filtered row */

    struct device *device; /* NULL until it is planned */
    struct band_sizes sizes;
    void *workspace;
    int64_t workspace_bytes;
    float *filtered; /* the band, on the device: [frame][row][column] */

    /* Of what was filtered last. */
    double axis;
    struct grid grid;
    struct cone_band band;
};

static status check(const struct method_setup *setup) {
    if (setup->axis_is_tilted)
        return fail_input("--center TOP,BOTTOM applies to parallel beams, not to a cone beam");
    if (setup->algorithm_was_given && setup->settings.algorithm != ALGORITHM_DIRECT)
        return fail_input("--algorithm fourier applies to parallel beams; a cone beam is "
                          "back-projected directly");
    return cone_check(&setup->cone, &setup->scan, setup->axis, setup->settings.size);
}

static status create(const struct method_setup *setup, void **self) {
    const double radius = setup->settings.size / 2.0;
    const double source = setup->cone.source;
    assert(source > radius);
    struct cone *cone = *self = memory_zeroed(1, sizeof *cone);
    if (!cone)
        return fail_memory("the method");
    /* The ray that grazes the slice's circle. */
    const double reach = radius * source / sqrt(source * source - radius * radius);
    const struct ramp_filter filter = ramp_filter_of(&setup->settings, setup->cone.columns);
    *cone =
        (struct cone){.scan = setup->scan,
                      .shape = setup->cone,
                      .settings = setup->settings,
                      .filter = filter,
                      .width = (int)smaller(filter.padded, round_up(2 * (int64_t)reach + 8, 32))};
    return STATUS_OK;
}

static struct box needs(const void *self, struct box voxels) {
    const struct cone *cone = self;
    return (struct box){.frames = {0, cone->scan.frames[ROLE_PROJECTION]},
                        .rows = cone_rows_for(&cone->shape, cone->settings.size, voxels.frames),
                        .columns = {0, cone->shape.columns}};
}

static void carve_buffers(struct cone *cone, struct band_sizes sizes, struct carver *carver) {
    ramp_filter_carve(&cone->filter, sizes, carver);
    cone->filtered = carve(carver, sizes.frames * sizes.rows * cone->width, sizeof(float));
}

static int64_t workspace_bytes(const struct cone *cone, struct band_sizes sizes) {
    struct cone trial = *cone;
    struct carver measure = {0};
    carve_buffers(&trial, sizes, &measure);
    return carved_bytes(&measure);
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fbp->best_slices;
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    (void)device;
    const struct cone *cone = self;
    return (struct method_bytes){.band = workspace_bytes(cone, sizes.band) +
                                         ramp_filter_transform_bytes(&cone->filter, sizes.band)};
}

static status send_views(struct cone *cone) {
    const int64_t count = cone->scan.frames[ROLE_PROJECTION];
    assert(count <= cone->sizes.frames);
    struct cone_view *views = memory_zeroed(count, sizeof *views);
    if (!views)
        return fail_memory("the geometry");
    const status result =
        cone_make_views(&cone->scan, cone->filter.padded, views, &cone->filter.redundancy);
    if (!result)
        device_copy_bytes(cone->device, cone->filter.views, views, count * (int64_t)sizeof *views);
    free(views);
    return result;
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct cone *cone = self;
    assert(!cone->device);
    cone->device = device;
    cone->sizes = sizes.band;
    cone->workspace_bytes = workspace_bytes(cone, sizes.band);
    status result = device_allocate(device, cone->workspace_bytes, &cone->workspace);
    if (result)
        return result;
    carve_buffers(cone, sizes.band, &(struct carver){.block = cone->workspace});
    result = ramp_filter_send_response(&cone->filter, device, 1);
    return result ? result : send_views(cone);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct cone *cone = self;
    assert(cone->device);
    cone->scan = setup->scan;
    return send_views(cone);
}

/* Queues the passes for at most a group of projections. */
static status filter_group(const struct cone *cone, struct array projections) {
    struct cone_keep_pass keep = {.grid = cone->grid, .filtered = cone->filtered};
    const status result =
        ramp_filter_run(&cone->filter, cone->device, cone->band, projections, &keep.frames);
    if (result)
        return result;
    const struct grid over = {
        .columns = cone->width, .rows = cone->grid.rows, .frames = keep.frames.count};
    cone->device->backend->passes->cone_keep(cone->device, &keep, over);
    return STATUS_OK;
}

static status filter_band(struct cone *cone, struct array band, double axis, double *seconds) {
    const int frames = (int)cone->scan.frames[ROLE_PROJECTION];
    const int group = (int)cone->sizes.group;
    assert(array_is_dense(band) && range_length(band.box.rows) <= cone->sizes.rows);
    cone->axis = axis;
    cone->grid = (struct grid){
        .columns = cone->width, .rows = (int)range_length(band.box.rows), .frames = frames};
    cone->band = (struct cone_band){.source = (float)cone->shape.source,
                                    .middle_row = (float)cone->shape.middle_row,
                                    .aspect = (float)scan_pixel_aspect(&cone->scan),
                                    .first_row = (int)band.box.rows.start,
                                    .axis = axis_at(axis),
                                    .views = cone->filter.views};
    status result = passes_begin(cone->device);
    for (int first = 0; first < frames && !result; first += group)
        result = filter_group(
            cone, array_frames(band, (struct range){first, smaller(first + group, frames)}));
    if (result)
        return result;
    return passes_finish(cone->device, seconds);
}

static status back_project(const struct cone *cone, int64_t first_row, struct array voxels,
                           double *seconds) {
    const struct passes *passes = cone->device->backend->passes;
    const struct cone_projection projection = {.band = cone->band,
                                               .grid = cone->grid,
                                               .filtered = cone->filtered,
                                               .size = cone->settings.size,
                                               .first_slice = (int)first_row,
                                               .slices = (int)range_length(voxels.box.frames),
                                               .type = voxels.type,
                                               .output = voxels.data};
    const status result = passes_begin(cone->device);
    if (result)
        return result;
    passes->project_cone(cone->device, &projection);
    return passes_finish(cone->device, seconds);
}

/* How many of the slices lie in consecutive rows, about the axis of the first. */
static int slices_alike(const struct slice_place *places, int count) {
    int alike = 1;
    while (alike < count && places[alike].axis == places->axis &&
           places[alike].row == places->row + alike)
        alike++;
    return alike;
}

static status make(void *self, const struct method_batch *batch, struct tomo_tally *tally) {
    struct cone *cone = self;
    const struct range slices = batch->voxels.box.frames;
    assert(cone->device && range_length(slices) <= TOMO_MOST_SLICES);
    status result = STATUS_OK;
    for (int64_t first = slices.start; first < slices.stop && !result;) {
        const struct slice_place *place = &batch->places[first - slices.start];
        const struct range some = {first, first + slices_alike(place, (int)(slices.stop - first))};
        const bool band_is_new = batch->frames_are_new && first == slices.start;
        if (band_is_new || place->axis != cone->axis)
            result = filter_band(cone, batch->frames[ROLE_PROJECTION], place->axis,
                                 &tally->seconds[STEP_FILTER]);
        if (!result)
            result =
                back_project(cone, place->row + cone->shape.rows_above,
                             array_frames(batch->voxels, some), &tally->seconds[STEP_BACK_PROJECT]);
        first = some.stop;
    }
    return result;
}

static void destroy(void *self) {
    struct cone *cone = self;
    device_release(cone->device, cone->workspace, cone->workspace_bytes);
    free(cone);
}

const struct method_kind cone_method = {.algorithm = "direct",
                                        .check = check,
                                        .create = create,
                                        .needs = needs,
                                        .best_slices = best_slices,
                                        .bytes = bytes,
                                        .plan = plan,
                                        .change_views = change_views,
                                        .make = make,
                                        .destroy = destroy};
