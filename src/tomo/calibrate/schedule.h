/* The levels on which a scan is calibrated, from coarse to fine.
 *
 * A level that is fine both ways would cost as much as the volume. So the last two are a tall one
 * with few columns, for motion along the axis, and a wide one with few rows, for motion across it.
 */
#ifndef TOMO_CALIBRATE_SCHEDULE_H
#define TOMO_CALIBRATE_SCHEDULE_H

#include "tomo/calibrate/level.h"

enum { SCHEDULE_MOST_STAGES = 6 };

struct stage {
    struct grid grid;
    bool refines_columns, refines_rows;   /* no earlier stage has more of them */
    bool has_most_columns, has_most_rows; /* nor does a later one */
    bool matches_outline;                 /* it is coarse enough for that */
};

struct schedule {
    int count;
    struct stage stages[SCHEDULE_MOST_STAGES];
};

struct schedule schedule_for(const struct binned_scan *binned);

#endif
