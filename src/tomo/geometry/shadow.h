/* Where points and blocks of voxels fall on the detector. */
#ifndef TOMO_GEOMETRY_SHADOW_H
#define TOMO_GEOMETRY_SHADOW_H

#include "tomo/geometry/geometry.h"

C_DECLARATIONS_BEGIN

/* The function slope · point + offset. */
struct linear_form {
    struct vector slope;
    double offset;
};

/* A point falls on the column column(point)/depth(point), and likewise on a row. In a parallel beam
 * the depth is 1. In a cone it is 0 level with the source, and 1 in the detector's plane. */
struct projection_matrix {
    struct linear_form column, row, depth;
};

static inline double linear_form_at(struct linear_form form, struct vector point) {
    return vector_dot(form.slope, point) + form.offset;
}

/* With point − start = a·first + b·second + c·third, the form that gives a. */
struct linear_form linear_form_of_coordinate(struct vector start, struct vector first,
                                             struct vector second, struct vector third);

struct projection_matrix shadow_matrix(const struct geometry *geometry, int64_t index);

/* The rows and columns between which those voxels fall in one view, each taken with `reach` voxels
 * around its middle. The box is empty if they miss the detector. */
struct box shadow_in_view(const struct geometry *geometry, int64_t index,
                          const struct voxel_grid *grid, struct box voxels, double reach);
/* The least box that holds that for all views. */
struct box shadow_of_voxels(const struct geometry *geometry, const struct voxel_grid *grid,
                            struct box voxels, double reach);

C_DECLARATIONS_END
#endif
