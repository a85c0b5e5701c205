/* The first reference: the starting map, low-passed and brought to the images' grey scale. */
#ifndef PARTICLES_REFINE_START_H
#define PARTICLES_REFINE_START_H

#include "particles/refine/drift.h"
#include "particles/refine/noise.h"
#include "particles/refine/reference.h"

/* Subtracts the mean of the box's faces, and scales the map to a peak of 1. False if it is blank.
 */
bool start_normalise(float *map, int box);

struct start_findings {
    bool is_inverted;   /* so the start was negated */
    bool has_particles; /* the mean of the images is more than noise */
    double symmetry;    /* the least correlation of the start with its copies */
    int opposed_groups; /* optics groups whose contrast is the opposite of the first reference's */
    int opposed_group;  /* one of them */
    double roundness;   /* the share of its power that is the same from all sides */
    struct sketch sketch;
};

struct start_inputs {
    const struct particle_set *set;
    const struct sample_list *samples;
    const struct noise *noise; /* with the totals of the images themselves */
    const struct symmetry *symmetry;
    double radius; /* of the low-pass */
};

/* The start is the first of the reference's maps. Copies it to the second, and sets the filter. */
status start_prepare(const struct start_inputs *inputs, int threads, struct reference *reference,
                     struct start_findings *findings);

#endif
