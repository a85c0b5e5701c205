/* One time of a scan as a problem for the solvers, spread over the ranks. */
#ifndef RUN_COUPLED_SPREAD_PROBLEM_H
#define RUN_COUPLED_SPREAD_PROBLEM_H

#include "run/coupled/own_views.h"
#include "run/coupled/spread_model.h"

/* Zero it first. It must stay where it is while it is in use. */
struct spread_problem {
    struct spread_space rays, voxels;
    struct own_views views;
    struct domain domain;
    struct spread_model model; /* which has the problem */
    char *scratch_folder;
};

/* About what a rank needs if all else is in scratch files, and the sample is inside the grid. */
int64_t spread_problem_least_bytes(const struct tomo_work *work);
/* The prepared rays that are fitted, at a time that counts among those that are made. */
struct box spread_problem_rays(const struct tomo_slices *slices, int64_t time);
/* Collective. Reads the views, chooses the domain, and leaves memory for the recipe's solver. Close
 * it even after failure. */
status spread_problem_open(struct tomo_slices *slices, int64_t time, struct spread_problem *own);
void spread_problem_close(struct spread_problem *own);

#endif
