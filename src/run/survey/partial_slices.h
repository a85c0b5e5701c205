/* Says which slices have all their rays, where some that are asked for do not. */
#ifndef RUN_SURVEY_PARTIAL_SLICES_H
#define RUN_SURVEY_PARTIAL_SLICES_H

#include "core/observer.h"
#include "tomo/geometry/helix_window.h"

/* The slices that are to be made. */
struct wanted_slices {
    struct geometry geometry; /* of the first time */
    struct voxel_grid grid;
    bool grid_is_level; /* as in struct method_setup */
    struct range slices;
    bool joins_halves; /* of an axis far off the middle */
    bool is_solved;    /* iteratively */
};

/* Of views that stay at one height. */
void partial_slices_tell(struct observer *observer, const struct wanted_slices *wanted);
/* Of a helix that has been aimed at the grid. */
void partial_slices_tell_of_helix(struct observer *observer, const struct wanted_slices *wanted,
                                  const struct helix *helix);

#endif
