#include "tomo/method/cone_method.h"

#include "core/memory.h"
#include "tomo/passes.h"

#include <stdlib.h>

/* On the device. */
struct cone_buffers {
    struct cone_view *views;
    float *response;
    float *filtered;         /* the band: [frame][row][column] */
    struct complex32 *pairs; /* a group of frames on its way through the filter */
};

struct cone {
    struct scan scan;
    struct cone_shape shape;
    struct fbp_settings settings;
    int padded, width; /* of a row's transform, and of what is kept of it */

    struct device *device; /* NULL until it is planned */
    struct band_sizes sizes;
    void *workspace;
    int64_t workspace_bytes;
    struct cone_buffers buffers;
    struct cone_redundancy redundancy;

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
    const int padded = tomo_fft_length(2 * (int)larger(setup->settings.size, setup->cone.columns));
    *cone = (struct cone){.scan = setup->scan,
                          .shape = setup->cone,
                          .settings = setup->settings,
                          .padded = padded,
                          .width = (int)smaller(padded, round_up(2 * (int64_t)reach + 8, 32))};
    return STATUS_OK;
}

static struct box needs(const void *self, struct box voxels) {
    const struct cone *cone = self;
    return (struct box){.frames = {0, cone->scan.frames[ROLE_PROJECTION]},
                        .rows = cone_rows_for(&cone->shape, cone->settings.size, voxels.frames),
                        .columns = {0, cone->shape.columns}};
}

static int64_t pair_elements(const struct cone *cone, struct band_sizes sizes) {
    return divide_up(sizes.group, 2) * sizes.rows * cone->padded;
}

static struct cone_buffers carve_buffers(const struct cone *cone, struct band_sizes sizes,
                                         struct carver *carver) {
    struct cone_buffers buffers;
    buffers.views = carve(carver, sizes.frames, sizeof *buffers.views);
    buffers.response = carve(carver, cone->padded / 2 + 1, sizeof(float));
    buffers.filtered = carve(carver, sizes.frames * sizes.rows * cone->width, sizeof(float));
    buffers.pairs = carve(carver, pair_elements(cone, sizes), sizeof *buffers.pairs);
    return buffers;
}

static int64_t workspace_bytes(const struct cone *cone, struct band_sizes sizes) {
    struct carver measure = {0};
    carve_buffers(cone, sizes, &measure);
    return carved_bytes(&measure);
}

static int best_slices(const void *self, const struct device *device) {
    (void)self;
    return device->backend->fbp->best_slices;
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    (void)device;
    /* A transform may need as much again as it works on. */
    const int64_t transform = pair_elements(self, sizes.band) * (int64_t)sizeof(struct complex32);
    return (struct method_bytes){.band = workspace_bytes(self, sizes.band) + transform};
}

static status send_views(struct cone *cone) {
    const int64_t count = cone->scan.frames[ROLE_PROJECTION];
    assert(count <= cone->sizes.frames);
    struct cone_view *views = memory_zeroed(count, sizeof *views);
    if (!views)
        return fail_memory("the geometry");
    const status result = cone_make_views(&cone->scan, cone->padded, views, &cone->redundancy);
    if (!result)
        device_copy_bytes(cone->device, cone->buffers.views, views, count * (int64_t)sizeof *views);
    free(views);
    return result;
}

static status send_response(const struct cone *cone) {
    const int64_t count = cone->padded / 2 + 1;
    float *response = memory_zeroed(count, sizeof *response);
    if (!response)
        return fail_memory("the geometry");
    const status result = filter_response(cone->settings.filter, cone->padded, response);
    if (!result)
        device_copy_bytes(cone->device, cone->buffers.response, response,
                          count * (int64_t)sizeof *response);
    free(response);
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
    cone->buffers = carve_buffers(cone, sizes.band, &(struct carver){.block = cone->workspace});
    result = send_response(cone);
    return result ? result : send_views(cone);
}

static status change_views(void *self, const struct method_setup *setup) {
    struct cone *cone = self;
    assert(cone->device);
    cone->scan = setup->scan;
    return send_views(cone);
}

/* Queues the passes for `count` projections from `first` on. */
static status filter_group(const struct cone *cone, const float *sinograms, int first, int count) {
    struct device *device = cone->device;
    const struct passes *passes = device->backend->passes;
    const int rows = cone->grid.rows;
    const struct cone_frames frames = {
        .grid = {.columns = cone->padded, .rows = rows, .frames = (count + 1) / 2},
        .first = first,
        .count = count,
        .pairs = cone->buffers.pairs};
    const struct array lines =
        array_dense(frames.pairs, SAMPLE_COMPLEX64,
                    box_of_size((int64_t)rows * frames.grid.frames, 1, cone->padded));
    const struct cone_weigh_pass weigh = {
        .frames = frames,
        .band = cone->band,
        .from = {.columns = (int)cone->shape.columns, .rows = rows, .frames = cone->grid.frames},
        .sinograms = sinograms,
        .spare = cone->redundancy.spare,
        .wide = cone->settings.blends,
        .gaps = cone->redundancy.gaps};
    const struct cone_filter_pass filter = {.frames = frames, .response = cone->buffers.response};
    const struct cone_keep_pass keep = {
        .frames = frames, .grid = cone->grid, .filtered = cone->buffers.filtered};

    passes->cone_weigh(device, &weigh, frames.grid);
    status result = device_transform(device, lines, false);
    if (result)
        return result;
    passes->cone_filter(device, &filter, frames.grid);
    result = device_transform(device, lines, true);
    if (result)
        return result;
    passes->cone_keep(device, &keep,
                      (struct grid){.columns = cone->width, .rows = rows, .frames = count});
    return STATUS_OK;
}

static status filter_band(struct cone *cone, struct array band, double axis, double *seconds) {
    const struct passes *passes = cone->device->backend->passes;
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
                                    .views = cone->buffers.views};
    status result = passes->begin(cone->device);
    for (int first = 0; first < frames && !result; first += group)
        result = filter_group(cone, band.data, first, (int)smaller(group, frames - first));
    if (result)
        return result;
    int64_t counts[COUNTERS] = {0};
    return passes->finish(cone->device, seconds, counts);
}

static status back_project(const struct cone *cone, int64_t first_row, struct array voxels,
                           double *seconds) {
    const struct passes *passes = cone->device->backend->passes;
    const struct cone_projection projection = {.band = cone->band,
                                               .grid = cone->grid,
                                               .filtered = cone->buffers.filtered,
                                               .size = cone->settings.size,
                                               .first_slice = (int)first_row,
                                               .slices = (int)range_length(voxels.box.frames),
                                               .type = voxels.type,
                                               .output = voxels.data};
    const status result = passes->begin(cone->device);
    if (result)
        return result;
    passes->project_cone(cone->device, &projection);
    int64_t counts[COUNTERS] = {0};
    return passes->finish(cone->device, seconds, counts);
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
