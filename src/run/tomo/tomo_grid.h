/* The grid of voxels that a scan is reconstructed on, and the slices of it that are made. No call
 * is collective. */
#ifndef RUN_TOMO_TOMO_GRID_H
#define RUN_TOMO_TOMO_GRID_H

#include "run/tomo/tomo_recipe.h"

/* Needs no centre. Checks the options, and says whether the grid is level with the rows. If so, it
 * also chooses the slices. */
status tomo_grid_begin(const struct settings *settings, const struct scan_file *file,
                       struct tomo_recipe *recipe);
/* Chooses the grid, its slices and the volume's sizes, and refuses a grid that the beam cannot
 * fill. `field` is the width that an orbit covers, in binned pixels. */
status tomo_grid_choose(const struct settings *settings, const struct scan_file *file, int field,
                        struct tomo_recipe *recipe);

/* These refuse a grid that is past the limits, and one that holds a source. */
status tomo_grid_check_limits(const struct geometry *geometry, const struct voxel_grid *grid);
status tomo_grid_check_source(const struct geometry *geometry, const struct voxel_grid *grid);

#endif
