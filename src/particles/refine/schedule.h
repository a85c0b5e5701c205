/* How a refinement goes on after each round: its box, its angular step, whether the search is still
 * global, and when it ends. It holds no pointers, so a checkpoint can keep it as it is. */
#ifndef PARTICLES_REFINE_SCHEDULE_H
#define PARTICLES_REFINE_SCHEDULE_H

#include "particles/refine/belief.h"
#include "particles/refine/reference.h"

struct schedule_limits {
    int box; /* the full one */
    int rounds;
    double views; /* the particles, times the symmetry's order */
    double start_radius;
    double max_shift;   /* in widths of the map */
    double finest_grid; /* the least step, in radians, of a global search that fits into memory */
    bool is_local;
};

/* The plan for the next round. */
struct schedule {
    int round; /* from 1 */
    int box;   /* of the maps that it makes */
    int folds; /* in which it takes the images */
    bool is_global, explores;
    bool is_last, has_converged;
    double step; /* radians */
    double origin_deviation;

    double best_detail, best_probability;
    int idle_rounds; /* since either grew, or the search changed */
};

/* The steps of a global search, in radians. */
#define COARSEST_GRID (PI / 12)
#define FINEST_GRID (PI / 48)

/* The least box, up to the full one, that has that radius with some shells to spare. */
int schedule_box(double radius, int full_box);

struct schedule schedule_begin(const struct schedule_limits *limits);
/* Fits an earlier job's schedule to this one, which may have less memory, or another last round. */
void schedule_resume(struct schedule *schedule, const struct schedule_limits *limits);

struct round_outcome {
    struct agreement agreement;
    struct belief_summary poses;
    double reference_radius; /* of the next round */
};

void schedule_advance(struct schedule *schedule, const struct schedule_limits *limits,
                      const struct round_outcome *outcome);

#endif
