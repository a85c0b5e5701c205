/* Finishing a map. Maps are [z][y][x], with the origin at box/2. */
#ifndef PARTICLES_MAP_H
#define PARTICLES_MAP_H

#include "core/data/particle.h"

#include <math.h>

/* The transform of trilinear interpolation in a grid padded by 2, along one axis. */
static inline double interpolation_gain(int index, int box) {
    const int from_middle = index - box / 2;
    const double angle = PI * from_middle / (2 * box);
    return from_middle == 0 ? 1 : pow(sin(angle) / angle, 2);
}

/* Scales a back end's transform, undoes its interpolation, and fades the corners of the box, which
 * only some views see, to their mean over three voxels beyond the inscribed sphere. Then it
 * adds the constant that makes the sum `total`: the cells next to the origin lie between samples
 * and come out too low, which would lower the whole map. */
void map_finish(float *map, int box, double total, int threads);

#endif
