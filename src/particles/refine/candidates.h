/* The poses that are under consideration for each image of a batch, and their local search. */
#ifndef PARTICLES_REFINE_CANDIDATES_H
#define PARTICLES_REFINE_CANDIDATES_H

#include "particles/refine/climber.h"
#include "particles/refine/workspace.h"

struct candidates {
    struct pose_prior prior;
    int count; /* 0 for an image that is left out */
    struct climber list[MOST_TRIALS_OF_AN_IMAGE];
};

/* Adds a pose, unless the list is full, and gives it; else NULL. */
struct climber *candidates_add(struct candidates *candidates, const struct fine_pose *pose);
/* Adds six poses round that one, `step` radians away along random axes. */
void candidates_add_neighbours(struct candidates *candidates, const struct fine_pose *pose,
                               double step, uint32_t key);

/* By how much a score may trail the best, where the sections have that power, for its pose to be
 * worth following. */
static inline double candidates_margin(double power) {
    return 10 + 0.02 * power;
}

struct local_search {
    struct padded_map maps[2];
    const struct symmetry *symmetry;
    float coarse_radius, radius; /* of the first stage and the last */
    double step;                 /* radians between the poses that were added */
};

/* Lets all candidates of the batch climb, with ever higher frequencies. Those that meet are merged
 * and the unlikely are dropped. The rest get their weights, and the best comes first. It needs the
 * batch's weighted lists. */
status candidates_climb(struct candidates *of_images, const struct workspace *workspace,
                        const struct local_search *search);

#endif
