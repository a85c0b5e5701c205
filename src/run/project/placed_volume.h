/* Where a stored volume lies in a scan's geometry. No call is collective. */
#ifndef RUN_PROJECT_PLACED_VOLUME_H
#define RUN_PROJECT_PLACED_VOLUME_H

#include "core/observer.h"
#include "io/volume/volume_source.h"
#include "tomo/geometry/geometry.h"

struct placed_volume {
    struct voxel_grid grid;
    struct box voxels; /* those of the grid that are stored */
    double gain;       /* from its values' unit to the geometry's */
};

/* By its record, if it has one. Else it is the default grid, if it has that shape, or centred.
 * `voxel_size` is the user's, in µm, or 0. The geometry is unbinned. Refuses a volume that holds
 * a source, or that no ray meets. */
status volume_place(struct observer *observer, const struct volume_source *source,
                    const struct geometry *geometry, double voxel_size,
                    struct placed_volume *placed);

#endif
