#include "tomo/method/helix_filter.h"

#include "tomo/analytic/direct.h"
#include "tomo/passes.h"

#include <stdlib.h>

/* With so many views in a run, loading and storing the sums costs little. */
enum { MOST_RUN_VIEWS = 64 };

struct helix_filter helix_filter_of(const struct helix *helix, const struct voxel_grid *grid,
                                    const struct fbp_settings *settings) {
    /* The padding follows the whole field, so that any grid has the same values. */
    struct fbp_settings field = *settings;
    field.size = (int)ceil(2 * helix->field);
    const struct ramp_filter ramp = ramp_filter_of(&field, helix->geometry.columns);
    const int64_t width = round_up(2 * ((int64_t)helix->radius + 3 + DIRECT_BORDER), 32);
    return (struct helix_filter){.helix = helix,
                                 .ramp = ramp,
                                 .width = (int)smaller(ramp.padded, width),
                                 .reach = direct_smoothing_reach(&helix->geometry, grid)};
}

static int64_t most_frames(const struct helix *helix, int64_t run_length) {
    const int64_t count = helix->geometry.count;
    int64_t most = 0;
    for (int64_t first = 0; first < count; first++) {
        const struct range run = {first, smaller(first + run_length, count)};
        most = larger(most, range_length(helix_frames_for(helix, run)));
    }
    return most;
}

static struct band_sizes ramp_sizes(const struct helix_filter *filter, int64_t rows) {
    return (struct band_sizes){.rows = rows, .group = filter->run_length};
}

void helix_filter_carve(struct helix_filter *filter, struct band_sizes sizes,
                        struct carver *carver) {
    const struct geometry *geometry = &filter->helix->geometry;
    const int64_t run = smaller(MOST_RUN_VIEWS, 2 * sizes.group);
    filter->run_length = run;
    filter->ring_length = most_frames(filter->helix, run);
    ramp_filter_carve(&filter->ramp, ramp_sizes(filter, sizes.rows), carver);
    filter->frames = carve(carver, geometry->count, sizeof *filter->frames);
    filter->ring =
        carve(carver, filter->ring_length * sizes.rows * geometry->columns, sizeof(float));
    filter->taps = carve(carver, run * filter->ramp.padded, sizeof *filter->taps);
    filter->smoothing = carve(carver, 2 * filter->reach + 1, sizeof(float));
    filter->filtered = carve(carver, run * (sizes.rows + 1) * filter->width, sizeof(float));
}

int64_t helix_filter_transform_bytes(const struct helix_filter *filter, int64_t rows) {
    return ramp_filter_transform_bytes(&filter->ramp, ramp_sizes(filter, rows));
}

static status send_frames(const struct helix_filter *filter, struct device *device) {
    const struct helix *helix = filter->helix;
    const int64_t count = helix->geometry.count;
    struct helix_frame *frames = memory_zeroed(count, sizeof *frames);
    if (!frames)
        return fail_memory("the geometry");
    for (int64_t i = 0; i < count; i++)
        frames[i] = (struct helix_frame){.turned = helix->turned[i],
                                         .height = geometry_height(&helix->geometry, i)};
    device_copy_bytes(device, filter->frames, frames, count * (int64_t)sizeof *frames);
    free(frames);
    return STATUS_OK;
}

status helix_filter_send_tables(const struct helix_filter *filter, struct device *device,
                                const struct voxel_grid *grid) {
    status result =
        direct_send_smoothing(&filter->helix->geometry, grid, device, filter->smoothing);
    if (!result)
        result = send_frames(filter, device);
    return result ? result : ramp_filter_send_response(&filter->ramp, device, grid->width);
}

void helix_filter_use_rows(struct helix_filter *filter, struct range rows) {
    const struct geometry *geometry = &filter->helix->geometry;
    filter->detector = (struct helix_detector){.columns = (int)geometry->columns,
                                               .first_row = (int)rows.start,
                                               .rows = (int)range_length(rows),
                                               .axis = axis_at(geometry->orbit.center),
                                               .central_row = (float)geometry->orbit.central_row,
                                               .aspect = (float)geometry->orbit.aspect,
                                               .curvature = (float)filter->helix->curvature};
}

void helix_filter_put(const struct helix_filter *filter, struct device *device,
                      struct array projections, int64_t frame) {
    const struct helix_detector *detector = &filter->detector;
    const int64_t pixels = (int64_t)detector->rows * detector->columns;
    assert(array_is_dense(projections) && projections.frame_pitch >= pixels);
    device_copy_bytes(device, filter->ring + frame % filter->ring_length * pixels,
                      array_at(projections, frame, detector->first_row, 0),
                      pixels * (int64_t)sizeof(float));
}

struct direct_frames helix_filter_result(const struct helix_filter *filter, struct range run) {
    return (struct direct_frames){.grid = {.columns = filter->width,
                                           .rows = filter->detector.rows + 1,
                                           .frames = (int)range_length(run)},
                                  .first_row = filter->detector.first_row,
                                  .values = filter->filtered};
}

static void aim_taps(const struct helix_filter *filter, struct device *device, struct range run) {
    const struct helix *helix = filter->helix;
    const struct range frames = helix_frames_for(helix, run);
    const struct helix_aim_pass aim = {.detector = filter->detector,
                                       .frames = filter->frames,
                                       .first_view = (int)run.start,
                                       .padded = filter->ramp.padded,
                                       .first_frame = (int)frames.start,
                                       .last_frame = (int)frames.stop - 1,
                                       .sense = helix->sense,
                                       .first_height = helix->first_height,
                                       .rise = helix->rise,
                                       .joins_halves = helix->period > PI,
                                       .taps = filter->taps};
    const struct grid over = {.columns = aim.padded, .rows = 1, .frames = (int)range_length(run)};
    device->backend->passes->helix_aim(device, &aim, over);
}

status helix_filter_run(const struct helix_filter *filter, struct device *device,
                        struct range run) {
    const struct passes *passes = device->backend->passes;
    const int count = (int)range_length(run);
    const struct cone_frames views = {.grid = {.columns = filter->ramp.padded,
                                               .rows = filter->detector.rows,
                                               .frames = (count + 1) / 2},
                                      .count = count,
                                      .pairs = filter->ramp.pairs};
    const struct helix_rebin_pass rebin = {.views = views,
                                           .detector = filter->detector,
                                           .taps = filter->taps,
                                           .frames = filter->ring,
                                           .capacity = (int)filter->ring_length};
    const struct direct_keep_pass keep = {.from = views,
                                          .to = helix_filter_result(filter, (struct range){0, 0}),
                                          .reach = filter->reach,
                                          .weights = filter->smoothing};
    aim_taps(filter, device, run);
    passes->helix_rebin(device, &rebin, views.grid);
    const status result = ramp_filter_ramp(&filter->ramp, device, views);
    if (!result)
        passes->direct_keep(device, &keep, helix_filter_result(filter, run).grid);
    return result;
}
