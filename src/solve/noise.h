/* How noisy a problem's data are. */
#ifndef SOLVE_NOISE_H
#define SOLVE_NOISE_H

#include "solve/problem.h"

/* Gives the weight of a typical ray through the sample, and the standard deviation of such a ray.
 */
status noise_measure(const struct problem *problem, double *typical_weight, double *noise);

#endif
