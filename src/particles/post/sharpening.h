/* Sharpening as Rosenthal and Henderson describe it (J. Mol. Biol. 333, 2003): the map's transform
 * is weighted by the FSC, and multiplied by exp(−B·s²/4). */
#ifndef PARTICLES_POST_SHARPENING_H
#define PARTICLES_POST_SHARPENING_H

#include "particles/post/cube_passes.h"

/* sqrt(2·FSC/(1 + FSC)) until the FSC is lost in its own noise, and 0 from there to box/2. Gives
 * the last shell that has a weight. */
int sharpening_weights(const struct shell_sums *shells, const double *fsc, int box, float *weights);

/* The slope of the logarithm of the weighted mean amplitude against the squared radius: a Guinier
 * plot. All shells of the range have weights. A single one has the slope 0. */
double sharpening_slope(const struct shell_sums *shells, const float *weights, struct range fitted);

#endif
