/* The tables of a filtered back-projection from a circular orbit onto any grid.
 *
 * With the ramp filter h along the rows, and the laminography angle φ, a full turn gives
 *
 *     f(x) = cos φ / 2 · ∫ (h ∗ (p·cos γ))(place of x) / depth(x)² dθ
 *
 * where γ is a ray's angle to the central one. That is Feldkamp's formula if φ is 0, and in a
 * parallel beam it is exact but for the cone of frequencies that no view measures.
 *
 * The geometry is a straight orbit, or the ideal views of a fitted one (orbit_fit.h). */
#ifndef TOMO_ANALYTIC_DIRECT_H
#define TOMO_ANALYTIC_DIRECT_H

#include "core/device.h"
#include "tomo/analytic/cone.h"
#include "tomo/analytic/direct_passes.h"

/* Refuses too short an arc, and voxels beside or behind the source. `size` is the diameter of the
 * field of view, here and below. */
status direct_check(const struct geometry *geometry, const struct voxel_grid *grid, int size);

/* An upright orbit's field ends where a square slice of `size` does. Laminography's has no such
 * edge, and holds all of that square. */
struct direct_field direct_field_of(const struct geometry *geometry, const struct voxel_grid *grid,
                                    int size);
/* How many columns to each side of the axis the grid's voxels in the field can fall. */
double direct_reach(const struct geometry *geometry, const struct voxel_grid *grid, int size);

/* The rows to each side that smoothing takes in; 0 unless the voxels are coarser than the rows. */
int direct_smoothing_reach(const struct geometry *geometry, const struct voxel_grid *grid);
/* Gives the device the weights of all those rows: 2·reach + 1 of them. */
status direct_send_smoothing(const struct geometry *geometry, const struct voxel_grid *grid,
                             struct device *device, float *on_device);

/* As cone_make_views, for any beam and laminography angle. */
status direct_make_views(const struct geometry *geometry, bool blends, int padded,
                         struct cone_view *views, struct cone_redundancy *redundancy);
/* For filtered frames of `width` columns. True if they are level, as direct_projection says. */
bool direct_make_matrices(const struct geometry *geometry, const struct voxel_grid *grid, int width,
                          struct direct_matrix *matrices);
/* The rows that those voxels fall between, or the edge that they pass. */
struct range direct_rows_for(const struct geometry *geometry, const struct direct_matrix *matrices,
                             struct box voxels);

#endif
