/* The filter along the detector's rows that balances a projector, for the solvers' ray_filter. */
#ifndef TOMO_ITERATIVE_BALANCE_H
#define TOMO_ITERATIVE_BALANCE_H

#include "tomo/geometry/geometry.h"

/* Fills in the gains at k/length cycles a pixel, for k = 0 .. length/2. */
void balance_gains(const struct geometry *geometry, const struct voxel_grid *grid, int length,
                   float *gains);

#endif
