/* Finds the pose that makes a scan agree with itself, from coarse to fine. A part of the pose is
 * changed only if that mends a clear share of the misfit, and by enough to show in a volume. */
#ifndef TOMO_CALIBRATE_FIT_H
#define TOMO_CALIBRATE_FIT_H

#include "tomo/calibrate/level.h"

/* The first ones are the pose's numbers. */
enum pose_part { PART_DIRECTION = POSE_NUMBERS, PART_COLUMN_SHIFTS, PART_ROW_SHIFTS, POSE_PARTS };

enum outcome {
    OUTCOME_UNDETERMINED, /* the data do not tell */
    OUTCOME_HELD,         /* it was not to be changed */
    OUTCOME_CONFIRMED,
    OUTCOME_CHANGED
};

struct fit {
    struct pose pose;
    enum outcome outcomes[POSE_PARTS];
    bool trusts_axis; /* it comes from opposite views, which are the better judge of a right scan */
    double errors[POSE_NUMBERS]; /* each number's least standard error so far; 0 if there is none */
    double axis_uncertainty;     /* its standard error; 0 if it was not measured */
    double device_seconds;       /* in round trips, with their transfers */
    bool lacked_memory;          /* for the finer levels */
};

/* With fewer, there is nothing to compare. */
enum { FIT_LEAST_COLUMNS = 24, FIT_LEAST_VIEWS = 12 };

/* Begin with the pose as known, and the parts that are held. What it adds to the shifts has no
 * rigid part. */
status fit_run(const struct binned_scan *binned, struct workshop workshop, struct fit *fit);

#endif
