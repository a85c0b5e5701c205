/* Turns a helix's projections into filtered views, a *run* of them at a time. The projections pass
 * through a ring that holds those of one run and its fan, however long the scan is. */
#ifndef TOMO_METHOD_HELIX_FILTER_H
#define TOMO_METHOD_HELIX_FILTER_H

#include "tomo/analytic/helix_passes.h"
#include "tomo/geometry/helix_window.h"
#include "tomo/method/ramp_filter.h"

struct helix_filter {
    const struct helix *helix;
    struct ramp_filter ramp;
    int width; /* of a filtered view, which has the axis in its middle */
    int reach; /* of the smoothing from row to row, for voxels that are coarser */
    int64_t run_length, ring_length;
    struct helix_detector detector;

    /* On the device. */
    struct helix_frame *frames;
    float *ring; /* [frame][row][column] */
    struct helix_tap *taps;
    float *smoothing;
    float *filtered; /* [view][row][column] */
};

/* It borrows the helix. */
struct helix_filter helix_filter_of(const struct helix *helix, const struct voxel_grid *grid,
                                    const struct fbp_settings *settings);
/* Also chooses the lengths of the run and the ring, which shrink with the group. */
void helix_filter_carve(struct helix_filter *filter, struct band_sizes sizes,
                        struct carver *carver);
/* What its transforms may take besides. */
int64_t helix_filter_transform_bytes(const struct helix_filter *filter, int64_t rows);
status helix_filter_send_tables(const struct helix_filter *filter, struct device *device,
                                const struct voxel_grid *grid);

/* The rows of all the projections that follow. */
void helix_filter_use_rows(struct helix_filter *filter, struct range rows);
/* Queues the copy of one of the projections into the ring. */
void helix_filter_put(const struct helix_filter *filter, struct device *device,
                      struct array projections, int64_t frame);
/* Where a run's filtered views will be. */
struct direct_frames helix_filter_result(const struct helix_filter *filter, struct range run);
/* Queues the passes for a run, once the last of helix_frames_for it has been put. */
status helix_filter_run(const struct helix_filter *filter, struct device *device, struct range run);

#endif
