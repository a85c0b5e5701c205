/* The noise's spectrum in each optics group: at first that of the images, and then that of what the
 * map leaves unexplained. */
#ifndef PARTICLES_REFINE_NOISE_H
#define PARTICLES_REFINE_NOISE_H

#include "particles/refine/map_steps.h"
#include "particles/refine/samples.h"

/* The sums of struct ring_sums over many images. All doubles, so that the ranks can add them. */
struct ring_totals {
    double misfit, count, mean, weight;
};

/* Its tables are [group][shell], in the images' own shells. */
struct noise {
    int groups, shells;
    struct ring_totals *totals; /* since the last estimate */
    float *floors;              /* the least variances */
    float *precisions;          /* 1/σ², of each part of a sample */
    float *usual;               /* σ² of all groups together, for the map's shells */
    int map_shells;
};

/* Destroy it even after failure. */
status noise_create(const struct particle_set *set, const struct sample_list *samples,
                    struct noise *noise);
void noise_destroy(struct noise *noise);

static inline int64_t noise_length(const struct noise *noise) {
    return (int64_t)noise->groups * noise->shells;
}

/* An image's misfit in so many shells, as a multiple of what its group's spectrum expects. */
struct image_misfit {
    double whitened; /* Σ misfit/σ² */
    double level;    /* near 1 */
};

struct image_misfit noise_misfit(const struct noise *noise, int group,
                                 const struct ring_sums *rings, int shells);
/* Adds an image, whose noise is `level` times its group's, to the totals. */
void noise_add(struct noise *noise, int group, const struct ring_sums *rings, int shells,
               double level);
/* Renews the spectra in the shells that have totals. The first estimate also sets the floors. */
void noise_estimate(struct noise *noise, bool is_first);
void noise_clear_totals(struct noise *noise);

#endif
