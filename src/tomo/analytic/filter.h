/* The ramp filter and its windows. */
#ifndef TOMO_ANALYTIC_FILTER_H
#define TOMO_ANALYTIC_FILTER_H

#include "core/request/algorithm.h"
#include "core/status.h"

/* Fills response[0 .. length/2] for rows padded to `length`, a multiple of 4. The ramp is close to
 * |f| in cycles per pixel, but is the transform of the sampled spatial kernel: |f| itself would
 * lose the slice's mean. */
status filter_response(enum filter filter, int length, float *response);
/* The same for voxels that are so many pixels wide: it leaves out what they cannot hold. */
status filter_response_for_voxels(enum filter filter, int length, double voxel_width,
                                  float *response);

#endif
