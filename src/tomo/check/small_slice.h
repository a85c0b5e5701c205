/* Filtered back-projection of one line of a miniature, on the host. */
#ifndef TOMO_CHECK_SMALL_SLICE_H
#define TOMO_CHECK_SMALL_SLICE_H

#include "tomo/check/sinogram.h"

/* Parallel rays, one column apart, in directions that are spread evenly over half a turn, from the
 * first view's. */
struct half_turn {
    int directions, samples;
    struct sinogram rays;
};

/* Out to the detector's far edge. A ray is the mean of the sides that it was measured from. If
 * `air_columns` is not 0, each view loses its mean over so many at that edge. False if some rays
 * were measured from neither side. */
bool small_slice_gather(const struct miniature *miniature, int line, int air_columns,
                        struct half_turn *turn);

/* Fills a square of `samples` from every second direction, starting with `first`, and from the
 * line integrals to that power. Pixels outside the field are 0. */
void small_slice_make(const struct half_turn *turn, int power, int first, float *slice);

#endif
