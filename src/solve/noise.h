/* How noisy a problem's data are. */
#ifndef SOLVE_NOISE_H
#define SOLVE_NOISE_H

#include "solve/problem.h"

/* Gives the weight of a typical ray through the sample, and the standard deviation of such a ray.
 */
status noise_measure(const struct problem *problem, double *typical_weight, double *noise);
/* Corrects the Σ w·(A·x − b)² that the measured noise would leave, for data that have little: a
 * smooth sample's curvature passes for noise, and sharp edges do not. `data_square` is Σ w·b². */
status noise_bound_misfit(const struct problem *problem, double data_square, double *misfit_square);

#endif
