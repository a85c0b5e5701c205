/* Tries each rival of the geometry that was used, and says when one has won. */
#ifndef TOMO_CHECK_HEARING_H
#define TOMO_CHECK_HEARING_H

#include "tomo/check/rivals.h"
#include "tomo/check/sinogram.h"
#include "tomo/check/verdict.h"

struct hearing {
    struct contest contest;
    double voxel;
    struct rival used;
    struct view_misfit views[SINOGRAM_MOST_VIEWS]; /* in the used geometry */
    struct shift shifts[SINOGRAM_MOST_VIEWS];
    struct rival best; /* of the last doubt; before any, the used one with the best centre */
    struct judgement *judgement;
};

/* Begins from `used` and the judgement's misfit. Makes the verdict doubtful, or leaves it. */
void hearing_seek_doubt(struct hearing *hearing);

#endif
