/* Fourier shell correlations, in the shells of rounded radius 0 to box/2. */
#ifndef PARTICLES_POST_FSC_H
#define PARTICLES_POST_FSC_H

#include "core/data/particle.h"
#include "particles/post/cube_passes.h"

enum { MOST_SHELLS = PARTICLE_MOST_BOX / 2 + 1 };

/* The correlation of the half maps at which the resolution is read. */
#define FSC_THRESHOLD 0.143
/* Noise that is in both halves may add this much to the FSC before no resolution is given. */
#define FSC_HARMLESS_SHARING 0.01

void fsc_of_shells(const struct shell_sums *shells, int box, double *fsc);

/* The radius, between shells, at which the curve first falls below the threshold: box/2 if it never
 * does, and 0 if it starts there. */
double fsc_crossing(const double *fsc, int box, double threshold);

/* By how many standard deviations the shells up to the crossing lie above what two maps of noise,
 * with a symmetry of that order, would give. */
double fsc_significance(const struct shell_sums *shells, double crossing, int order);

/* The correction for a mask, by phase randomisation (Chen et al., Ultramicroscopy 135, 2013). */
struct masked_fsc {
    int box;
    int random_from;      /* a radius; past box/2 if there is nothing to correct */
    const double *masked; /* of the masked halves */
    const double *random; /* the same, with their phases randomised before masking */
};

/* The first shell in which the unmasked halves no longer agree well. */
int fsc_random_from(const double *unmasked, int box);
void fsc_correct(const struct masked_fsc *curves, double *corrected);
/* The correlation that the mask alone makes, in the corrected shells nearest to the crossing. */
double fsc_of_mask(const struct masked_fsc *curves, double crossing);

/* A mask that was drawn round the map's own noise makes a correlation that random phases do not
 * show. But true signal inside a mask is also there without it. This is false if the unmasked
 * halves lack the signal that the corrected curve claims beyond their own crossing. */
bool fsc_is_borne_out(const struct shell_sums *unmasked, const struct shell_sums *masked,
                      const double *corrected, int box, int order);

#endif
