/* The options for the grid of voxels that a scan is reconstructed on. */
#ifndef RUN_OPTIONS_GROUPS_GRID_H
#define RUN_OPTIONS_GROUPS_GRID_H

#include "core/numbers.h"

struct grid_settings {
    int64_t shape[3];    /* slices, rows and columns; zeros: what the scan covers */
    double voxel_size;   /* µm; 0: a pixel's width at the origin */
    struct range slices; /* it may stop at 0, for the end */
};

#endif
