/* What a scan covers, and how a grid of voxels lies in its beam. Lengths are the geometry's. */
#ifndef TOMO_GEOMETRY_EXTENT_H
#define TOMO_GEOMETRY_EXTENT_H

#include "tomo/geometry/geometry.h"

/* A cylinder about z, centred on the origin. */
struct extent {
    double diameter, height;
};

/* Its height is the detector's, or the travel's if that is more. An orbit's diameter is `field`,
 * which is the detector's width unless the axis is far off the middle. */
struct extent extent_of_geometry(const struct geometry *geometry, int64_t field);

/* Cubic voxels of that width, centred on the origin. `shape` counts slices, rows and columns. */
struct voxel_grid extent_centred_grid(const int64_t shape[3], double width);

/* The first view whose source lies among those voxels; −1 if there is none. */
int64_t extent_view_with_source_inside(const struct geometry *geometry,
                                       const struct voxel_grid *grid, struct box voxels);
/* About what share of those voxels any view sees. */
double extent_share_seen(const struct geometry *geometry, const struct voxel_grid *grid,
                         struct box voxels);

#endif
