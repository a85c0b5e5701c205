/* Follows one number of a pose downhill, to the least misfit. */
#ifndef TOMO_CALIBRATE_DESCENT_H
#define TOMO_CALIBRATE_DESCENT_H

#include "tomo/calibrate/level.h"

/* By how many unbinned pixels a unit of that number moves what lies at the detector's edge. */
double descent_leverage(const struct scan *scan, enum pose_number number);

struct descent {
    double move;  /* to the least misfit; 0 if there is none within reach */
    double gain;  /* the share of the misfit that it mends */
    double rise;  /* the share that is added, a third of the level's pixel from there */
    double width; /* how far from there the misfit doubles */
};

/* `misfit` is that of the pose. */
status descent_run(struct level *level, const struct pose *pose, enum pose_number number,
                   double misfit, struct descent *descent);

#endif
