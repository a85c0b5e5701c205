/* Masks that set the particle apart from the solvent. They are maps with values from 0 to 1. */
#ifndef PARTICLES_POST_MASK_H
#define PARTICLES_POST_MASK_H

#include "particles/post/half_maps.h"

/* Draws a soft mask round the low-passed mean of the halves, and sets it as theirs. `shells` are
 * those of the unmasked halves, which must correlate. */
status mask_find(struct half_maps *maps, const struct shell_sums *shells, double pixel_size,
                 float *mask);

struct mask_survey {
    bool is_finite;
    float least, most;
    float steepest; /* the greatest step between two neighbours */
    double mean;
};

struct mask_survey mask_survey(const float *mask, int box, int threads);

/* Samples a mask at the voxels of a smaller box of the same width. */
void mask_shrink(const float *mask, int box, float *small, int small_box);

#endif
