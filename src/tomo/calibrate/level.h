/* One step on the way from coarse to fine: a scan on few, smooth pixels, on which poses are tried.
 *
 * A trial resamples the frames onto a straight detector, the *window*, and sends them on their
 * round trip. The misfit is the weighted square of what does not come back. Two things are left
 * out of it: what varies slowly along a row, as from a fading beam or a wide sample, and what is
 * the same in all views, as rings are. */
#ifndef TOMO_CALIBRATE_LEVEL_H
#define TOMO_CALIBRATE_LEVEL_H

#include "core/budget.h"
#include "core/observer.h"
#include "tomo/calibrate/binned_scan.h"
#include "tomo/calibrate/pose.h"
#include "tomo/calibrate/round_trip.h"

/* What calibration may use. */
struct workshop {
    struct device *device;
    const struct budget *budget;
    const struct observer *observer; /* may ask it to stop */
};

struct level {
    const struct binned_scan *binned;
    struct workshop workshop;
    struct shift scale; /* the sides of its pixels, in unbinned pixels' widths */
    struct grid grid;
    struct frame_map from_detector; /* to the grid's pixels */
    struct round_trip_setup window;
    struct frame_map to_straight; /* from the window's pixels */
    struct round_trip trip;
    double trip_plane;     /* the central plane that the trip was made for */
    double device_seconds; /* of all trips, with their transfers */
    bool keeps_slow;       /* set it to leave in what varies slowly along a row */

    char *block; /* all that follows lies in it */
    int64_t block_bytes;
    double *angles;
    float *frames;
    float *residual, *model; /* of the last trial, on the window */
    float *weights;          /* for each pixel of the window; 0 where it was not measured */
    float *variances;        /* likewise, of the last residual */
    float *signals;          /* likewise, the mean square of the last data */
    float *lines;            /* a row of the window for each view or row */
};

/* For poses near this one, and in its direction. `fits` is false if the budget has no room for it,
 * which is then the failure. Destroy it even after failure. */
status level_create(const struct binned_scan *binned, struct workshop workshop, struct grid grid,
                    const struct pose *pose, struct level *level, bool *fits);
void level_destroy(struct level *level);

status level_try(struct level *level, const struct pose *pose, double *misfit);
/* From now on, pixels count less where the last residual was great. Gives its new misfit. */
double level_reweigh(struct level *level);
/* The share of the misfit that fitting one number to the noise of one view would gain. */
double level_chance_in_view(const struct level *level);

#endif
