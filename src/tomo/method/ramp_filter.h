/* What comes before a direct back-projection: each ray is weighed, and each row is padded with its
 * edges and ramp-filtered. */
#ifndef TOMO_METHOD_RAMP_FILTER_H
#define TOMO_METHOD_RAMP_FILTER_H

#include "core/device.h"
#include "tomo/analytic/cone.h"
#include "tomo/analytic/geometry.h"

struct ramp_filter {
    int padded; /* the length of a row's transform */
    enum filter window;
    bool blends;
    struct cone_redundancy redundancy;

    /* On the device. The method fills in the views and their redundancy. */
    struct cone_view *views;
    float *response;
    struct complex32 *pairs;
};

/* For rows of `columns`, and slices of the settings' size. */
struct ramp_filter ramp_filter_of(const struct fbp_settings *settings, int64_t columns);
void ramp_filter_carve(struct ramp_filter *filter, struct band_sizes sizes, struct carver *carver);
/* What its transforms may take besides. */
int64_t ramp_filter_transform_bytes(const struct ramp_filter *filter, struct band_sizes sizes);
/* For voxels that are `voxel_width` pixels wide. */
status ramp_filter_send_response(const struct ramp_filter *filter, struct device *device,
                                 double voxel_width);

/* Queues the filter alone, for rows that are weighed and padded. */
status ramp_filter_ramp(const struct ramp_filter *filter, struct device *device,
                        struct cone_frames frames);
/* Queues the passes for at most a group of dense projections. The result has the axis in the middle
 * of its rows, and lasts until the next call. */
status ramp_filter_run(const struct ramp_filter *filter, struct device *device,
                       struct cone_band band, struct array projections,
                       struct cone_frames *filtered);

#endif
