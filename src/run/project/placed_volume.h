/* Where a volume lies in a scan's geometry. No call is collective. */
#ifndef RUN_PROJECT_PLACED_VOLUME_H
#define RUN_PROJECT_PLACED_VOLUME_H

#include "core/data/volume.h"
#include "core/observer.h"
#include "tomo/geometry/geometry.h"

struct placed_volume {
    struct voxel_grid grid;
    struct box voxels; /* those of the grid that are stored */
    double gain;       /* from its values' unit to the geometry's */
};

/* The steps, in their order. `voxel_size` is the user's, in µm, or 0. The geometry is unbinned.
 *
 * Centres it on the origin. Voxels of no known size are `bin` pixels wide. */
status volume_centre(const struct volume *volume, const struct geometry *geometry,
                     double voxel_size, int64_t bin, struct placed_volume *placed);
/* For a volume with no record: it is the default grid, if it has that shape, or stays centred. */
void volume_place_plainly(struct observer *observer, const struct volume *volume,
                          const struct geometry *geometry, double voxel_size,
                          struct placed_volume *placed);
/* Refuses a volume that holds a source, or that no ray meets. */
status volume_check_rays(const struct geometry *geometry, const struct placed_volume *placed);

#endif
