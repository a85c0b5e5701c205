/* What calibration varies: where the axis stands before the detector, and how each view has moved.
 *
 * Pixels are unbinned, and count among the columns in use. *Straight* coordinates run across the
 * axis and along it, in pixels' widths, from where the axis crosses the middle row. Turning about
 * that point keeps the roll apart from the other numbers. */
#ifndef TOMO_CALIBRATE_POSE_H
#define TOMO_CALIBRATE_POSE_H

#include "core/data/scan.h"
#include "tomo/calibrate/frame_map.h"

enum pose_number {
    POSE_AXIS,          /* its column in the middle row */
    POSE_ROLL,          /* radians */
    POSE_CENTRAL_PLANE, /* its straight coordinate along the axis */
    POSE_NUMBERS
};

struct pose {
    double numbers[POSE_NUMBERS];
    bool is_reversed;     /* against the scan's angles */
    struct shift *shifts; /* one for each view; borrowed */
};

/* `center` is the axis's column in the central row. It gets no shifts. */
struct pose pose_of_scan(const struct scan *scan, double center);
double pose_center(const struct pose *pose);
double pose_central_row(const struct pose *pose, const struct scan *scan);
/* From straight coordinates to the pixels of a view with that shift. */
struct frame_map pose_map(const struct pose *pose, const struct scan *scan, struct shift shift);

/* Takes from the shifts what a motion of the whole sample would give: a + b·cos θ + c·sin θ in
 * columns, and the mean in rows. It returns a, and that mean. */
struct shift shifts_remove_rigid(struct shift *shifts, const double *angles, int64_t count);
struct shift shifts_mean(const struct shift *shifts, int64_t count);
/* The root of the mean square about the mean. */
struct shift shifts_spread(const struct shift *shifts, int64_t count);

#endif
