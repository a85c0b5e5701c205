/* 2D classes with no references. Each round aligns the images to the averages of the round before;
 * these are the choices around that. They depend on nothing but their arguments, so every rank
 * makes the same. */
#ifndef PARTICLES_ALIGN_CLASSES_H
#define PARTICLES_ALIGN_CLASSES_H

#include "particles/align/search.h"

struct classification {
    struct found_pose *poses;
    int64_t count;
    int classes;
    uint32_t seed;
    int round, rounds; /* from 1 */
};

/* Before a round. The first deals the images out at random; a later one may dissolve small classes,
 * and split others in their place. `members` are the classes' counts, and follow the changes. True
 * if any pose has changed, so that the averages must be made again. */
bool classes_regroup(const struct classification *state, int64_t *members);

/* An image would cling to an average that holds its own noise. So the rounds take two halves of the
 * images in turn, and each meets the averages of the other. The last rounds take BOTH_HALVES. */
void classes_split_halves(struct particle_set *set, uint32_t seed);
int classes_half(const struct classification *state);

/* The radius to which the averages are low-passed for that round; it rises to none. */
double classes_lowpass(const struct classification *state, int box);

#endif
