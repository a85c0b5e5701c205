/* Brings a map to another grid, without aliasing. */
#ifndef PARTICLES_REFINE_RESAMPLE_H
#define PARTICLES_REFINE_RESAMPLE_H

#include "core/status.h"

struct map_extent {
    int box;
    double width; /* in any unit that the two grids share */
};

/* Fills `resampled`, with the same middle and grey values. It has 0 where the map has no voxels. */
status map_resample(const float *map, struct map_extent from, struct map_extent to, int threads,
                    float *resampled);

#endif
