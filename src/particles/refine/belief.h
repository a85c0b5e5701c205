/* What is known of each particle between two rounds, and what that adds up to. */
#ifndef PARTICLES_REFINE_BELIEF_H
#define PARTICLES_REFINE_BELIEF_H

#include "particles/refine/fine_pose.h"

enum { BELIEF_MOST_POSES = 6 };

/* All floats, so that the ranks can add up their lists. All are 0 for an image that is left out. */
struct belief {
    struct fine_pose poses[BELIEF_MOST_POSES]; /* the likeliest peaks, the best first */
    float weights[BELIEF_MOST_POSES];          /* their probabilities */
    float peaks;                               /* how many they are; 0 before the first search */
    float accuracy;                            /* of the best, in radians */
    float turned;                              /* radians from the best of the round before */
    float correlation;                         /* with the reference, after whitening */
    float noise_level;                         /* of the image, over its group's */
};

struct belief_summary {
    double probability;      /* the mean */
    double accuracy;         /* the geometric mean */
    double leaps;            /* the share of the poses that have gone to another peak */
    double origin_deviation; /* from the anchors, along an axis */
};

/* The pose that a particle's search is anchored at: the table's, or else one with the origin 0. */
struct fine_pose belief_anchor(const struct particle_set *set, int64_t row, bool is_local);

/* Changes the origins to suit a map that is moved back by that drift. */
void beliefs_undo_drift(struct belief *beliefs, int64_t count, const float drift[3]);

/* `step` is the round's angular step. */
struct belief_summary beliefs_sum_up(const struct belief *beliefs, const struct particle_set *set,
                                     bool is_local, double step);

#endif
