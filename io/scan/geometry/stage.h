/* A dataset with the position of a translation stage for each frame. */
#ifndef IO_SCAN_GEOMETRY_STAGE_H
#define IO_SCAN_GEOMETRY_STAGE_H

#include "io/scan/scan_opening.h"

/* Readings jitter. With less travel than this, nothing moved. */
#define STAGE_LEAST_VOXELS 0.5

/* The dataset's unit in µm; 0 if it has none, or one that is no length. */
double stage_unit(const struct scan_opening *opening, const char *name);
/* True if it may move far enough among the projections to blur the slices. */
bool stage_moves(const struct scan_opening *opening, const char *name);
/* Says that its motion is not applied, and why. */
void stage_warn_of_motion(const struct scan_opening *opening, const char *name, const char *reason);

#endif
