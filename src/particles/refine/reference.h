/* What the particles of a round are compared with: each half's own map, masked, and filtered down
 * to what is signal. Up to the start's resolution the two are joined, so that they cannot drift
 * apart. Beyond it they stay independent. */
#ifndef PARTICLES_REFINE_REFERENCE_H
#define PARTICLES_REFINE_REFERENCE_H

#include "core/budget.h"
#include "particles/post/fsc.h"
#include "particles/refine/map_steps.h"

struct reference_filter {
    int box;
    float radius;   /* beyond which it passes nothing */
    float drift[3]; /* which it undoes; in widths of the map */
    struct blend blends[MOST_SHELLS + 1];
};

/* On the host. A map's transform is on the scale of the images', whatever its box. */
struct reference {
    struct reference_filter filter;
    float *maps; /* both, one after the other */
};

/* Replaces the maps by blank ones of that box. */
status reference_resize(struct reference *reference, int box);
void reference_free(struct reference *reference);

static inline int64_t reference_voxels(int box) {
    return (int64_t)box * box * box;
}

/* Ends the filter's radius after its last shell that is not 0. */
void reference_find_radius(struct reference_filter *filter);

struct reference_rules {
    double joined_radius; /* the start's resolution */
    int order;            /* of the symmetry */
    bool draws_mask;
    const float *mask; /* the user's, in the box of `mask_box`; or NULL */
    int mask_box;
    double width; /* Å */
};

/* Multiplies both maps by the user's mask, if there is one. */
status reference_mask_start(struct reference *reference, const struct reference_rules *rules,
                            int threads);

/* How well the unmasked halves agree. */
struct agreement {
    double radius; /* where the FSC falls to 0.143 */
    double detail; /* the sum of the FSC over the shells up to there, which changes more smoothly */
    bool is_significant; /* in the shells that the start has left alone */
};

/* Turns the two half maps, which the reference holds, into references. */
status reference_from_halves(struct device *device, const struct reference_rules *rules,
                             struct reference *reference, struct agreement *agreement);

#endif
