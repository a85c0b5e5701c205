/* The slow functions of the angle: a constant, and cos kθ and sin kθ for k of one parity. They are
 * made orthonormal on the angles that were measured, in the order of k. */
#ifndef TOMO_CHECK_HARMONICS_H
#define TOMO_CHECK_HARMONICS_H

#include "core/floats.h"

enum { HARMONICS_MOST_ORDER = 128, HARMONICS_MOST_ANGLES = 256 };

struct harmonics {
    int angles;
    int counts[HARMONICS_MOST_ORDER + 1]; /* of the functions up to each k */
    float functions[HARMONICS_MOST_ORDER + 2][HARMONICS_MOST_ANGLES];
};

void harmonics_make(const double *angles, int count, int parity, int most_order,
                    struct harmonics *harmonics);
/* Takes the functions up to k = `order` out of the values, and gives the degrees of freedom that
 * are left. */
int harmonics_remove(const struct harmonics *harmonics, int order, float *values);

#endif
