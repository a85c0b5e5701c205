/* Sharpens a slice by as much as a projector's interpolation will blur it. */
#ifndef TOMO_PROJECT_UNBLUR_H
#define TOMO_PROJECT_UNBLUR_H

#include <stdint.h>

/* Takes variance/2 times the second difference from each voxel, along the rows and then down the
 * columns. The variance is in voxels². The slice's sum stays as it is. */
void unblur_slice(float *slice, int64_t rows, int64_t columns, float variance);

#endif
