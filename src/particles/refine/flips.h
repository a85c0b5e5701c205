/* A start that looks like its own mirror image, or like itself upside down, lets each half choose
 * its hand or its way up. These find and undo such a difference, if it reverses some of the axes.
 */
#ifndef PARTICLES_REFINE_FLIPS_H
#define PARTICLES_REFINE_FLIPS_H

#include "core/device.h"
#include "particles/refine/belief.h"

/* Bits 0, 1 and 2 reverse x, y and z about the middle of the box. */
typedef int axis_flip;
enum { NO_FLIP = 0, FLIP_COUNT = 8 };

static inline bool flip_changes_hand(axis_flip flip) {
    return (flip ^ flip >> 1 ^ flip >> 2) & 1;
}

struct flip_question {
    const float *maps[2];
    int boxes[2]; /* of the same width */
    int order;    /* of their symmetry */
};

/* The flip of the second map that makes it clearly more like the first or its negative; or NO_FLIP.
 */
status flip_find(struct device *device, const struct flip_question *question, axis_flip *found);

void flip_map(axis_flip flip, float *map, int box);
/* Changes the poses to suit the flipped map. */
void flip_belief(axis_flip flip, struct belief *belief);

#endif
