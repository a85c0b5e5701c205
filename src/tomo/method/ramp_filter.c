#include "tomo/method/ramp_filter.h"

#include "tomo/passes.h"

#include <stdlib.h>

struct ramp_filter ramp_filter_of(const struct fbp_settings *settings, int64_t columns) {
    return (struct ramp_filter){.padded = tomo_fft_length(2 * (int)larger(settings->size, columns)),
                                .window = settings->filter,
                                .blends = settings->blends};
}

static int64_t pair_elements(const struct ramp_filter *filter, struct band_sizes sizes) {
    return divide_up(sizes.group, 2) * sizes.rows * filter->padded;
}

void ramp_filter_carve(struct ramp_filter *filter, struct band_sizes sizes, struct carver *carver) {
    filter->views = carve(carver, sizes.frames, sizeof *filter->views);
    filter->response = carve(carver, filter->padded / 2 + 1, sizeof *filter->response);
    filter->pairs = carve(carver, pair_elements(filter, sizes), sizeof *filter->pairs);
}

/* A transform may need as much again as it works on. */
int64_t ramp_filter_transform_bytes(const struct ramp_filter *filter, struct band_sizes sizes) {
    return pair_elements(filter, sizes) * (int64_t)sizeof *filter->pairs;
}

status ramp_filter_send_response(const struct ramp_filter *filter, struct device *device,
                                 double voxel_width) {
    const int64_t count = filter->padded / 2 + 1;
    float *response = memory_zeroed(count, sizeof *response);
    if (!response)
        return fail_memory("the filter");
    const status result =
        filter_response_for_voxels(filter->window, filter->padded, voxel_width, response);
    if (!result)
        device_copy_bytes(device, filter->response, response, count * (int64_t)sizeof *response);
    free(response);
    return result;
}

status ramp_filter_ramp(const struct ramp_filter *filter, struct device *device,
                        struct cone_frames frames) {
    const struct array lines =
        array_dense(frames.pairs, SAMPLE_COMPLEX64,
                    box_of_size((int64_t)frames.grid.rows * frames.grid.frames, 1, filter->padded));
    const struct cone_filter_pass ramp = {.frames = frames, .response = filter->response};
    const status result = device_transform(device, lines, false);
    if (result)
        return result;
    device->backend->passes->cone_filter(device, &ramp, frames.grid);
    return device_transform(device, lines, true);
}

status ramp_filter_run(const struct ramp_filter *filter, struct device *device,
                       struct cone_band band, struct array projections,
                       struct cone_frames *filtered) {
    assert(array_is_dense(projections) && projections.type == SAMPLE_FLOAT32);
    const struct passes *passes = device->backend->passes;
    const struct grid from = {.columns = (int)range_length(projections.box.columns),
                              .rows = (int)range_length(projections.box.rows),
                              .frames = (int)range_length(projections.box.frames)};
    const struct cone_frames frames = {
        .grid = {.columns = filter->padded, .rows = from.rows, .frames = (from.frames + 1) / 2},
        .first = (int)projections.box.frames.start,
        .count = from.frames,
        .pairs = filter->pairs};
    const struct cone_weigh_pass weigh = {.frames = frames,
                                          .band = band,
                                          .from = from,
                                          .sinograms = projections.data,
                                          .spare = filter->redundancy.spare,
                                          .wide = filter->blends,
                                          .gaps = filter->redundancy.gaps};
    *filtered = frames;

    passes->cone_weigh(device, &weigh, frames.grid);
    return ramp_filter_ramp(filter, device, frames);
}
