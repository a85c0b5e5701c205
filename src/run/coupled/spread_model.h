/* The ray projector and the rays' filter, for voxels and views that are spread over the ranks. */
#ifndef RUN_COUPLED_SPREAD_MODEL_H
#define RUN_COUPLED_SPREAD_MODEL_H

#include "run/coupled/spread_space.h"
#include "solve/problem.h"
#include "tomo/project/projector.h"
#include "tomo/project/row_filter.h"

/* It must stay where it is while it is in use. */
struct spread_model {
    struct problem problem; /* all but its data and weights, which are the caller's */
    bool may_stop;          /* a request to stop ends a projection, as nothing would be lost */

    struct job *job;
    struct device *device;
    const struct spread_space *voxels, *rays;
    /* Its longest boxes are a block of slices and a group of views, the same on all ranks. */
    struct projector_setup setup;
    struct projector projector;
    struct row_filter *filter;
    float *balance;
    /* For a group of views that passes between ranks. */
    struct float_store passing, outgoing, incoming;
    struct need taken;
};

/* Collective. It takes what it needs of the memory that is left. The spaces and the geometry's
 * lists must outlive it. Destroy it even after failure. */
status spread_model_create(const struct geometry *geometry, const struct voxel_grid *grid,
                           const struct spread_space *voxels, const struct spread_space *rays,
                           struct spread_model *model);
/* A zeroed one is ignored. */
void spread_model_destroy(struct spread_model *model);

#endif
