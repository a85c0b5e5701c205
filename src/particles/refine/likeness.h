/* How much of its start a refined map has kept. A refinement only climbs to the nearest structure
 * that fits the images. If it has had to leave the start, that need not be the true one. */
#ifndef PARTICLES_REFINE_LIKENESS_H
#define PARTICLES_REFINE_LIKENESS_H

#include "core/device.h"

/* The starting map, as wide as the particles' box. */
struct kept_start {
    float *map; /* NULL if there is none */
    int box;
    double radius; /* of its low-pass */
};

/* Gives the mean FSC of the two in the coarse shells that hold their shapes, whatever their signs.
 * It is NaN if the start has nothing in those. */
status likeness_to_start(struct device *device, const struct kept_start *start, const float *map,
                         int box, double *likeness);

#endif
