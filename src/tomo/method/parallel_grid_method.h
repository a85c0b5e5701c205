/* Fourier back-projection of an upright parallel beam onto any grid. It interpolates a sinogram at
 * each slice's height, has parallel_method make a square of the grid's voxels from it, and cuts the
 * slice from that. */
#ifndef TOMO_METHOD_PARALLEL_GRID_METHOD_H
#define TOMO_METHOD_PARALLEL_GRID_METHOD_H

#include "tomo/method/method.h"

extern const struct method_kind parallel_grid_method;

/* Roll and shifts are taken to be removed beforehand. */
bool parallel_grid_method_suits(const struct method_setup *setup);

#endif
