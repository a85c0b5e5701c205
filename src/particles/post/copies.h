/* Finds the images that are in both halves under different names, by their fingerprints. */
#ifndef PARTICLES_POST_COPIES_H
#define PARTICLES_POST_COPIES_H

#include "particles/symmetry.h"

/* The pairs of rows, one from each half, that have the same image and the same pose. Copies in
 * different poses do not make the half maps agree. */
status copies_count_pairs(const struct particle_set *set, const struct symmetry *symmetry,
                          int64_t *pairs);

#endif
