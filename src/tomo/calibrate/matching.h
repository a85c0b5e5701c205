/* Projection matching: each view is moved to where it matches its own round trip, again and again.
 */
#ifndef TOMO_CALIBRATE_MATCHING_H
#define TOMO_CALIBRATE_MATCHING_H

#include "tomo/calibrate/level.h"

struct shift_axes {
    bool columns, rows;
};

/* What one round would do along one axis. Lengths are the level's pixels, as root mean squares. */
struct prospect {
    double rise; /* the share that shifts of one pixel would add to the misfit */
    double gain; /* as a share of the misfit */
    double size;
    double jitter; /* the part of the size that differs from each view to the next */
};

struct matching_outlook {
    struct prospect columns, rows;
};

/* Both begin from the level's last trial, and its misfit. */
struct matching_outlook matching_look(const struct level *level, double misfit);
/* Changes the pose's shifts along those axes, and leaves them as the level's last trial. The
 * outline is of use only where the whole width of the sample is in view. */
status matching_run(struct level *level, struct shift_axes axes, bool uses_outline,
                    const struct pose *pose, double *misfit);

#endif
