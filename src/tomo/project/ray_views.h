/* A geometry's views, in the form that the ray projector's formulas take. */
#ifndef TOMO_PROJECT_RAY_VIEWS_H
#define TOMO_PROJECT_RAY_VIEWS_H

#include "tomo/project/rays.h"

/* Fills a view for each of the geometry's. True if all are upright, as struct ray_job means it. */
bool ray_views_fill(const struct geometry *geometry, const struct voxel_grid *grid,
                    struct ray_view *views);

#endif
