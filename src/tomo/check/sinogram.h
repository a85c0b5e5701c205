/* One line of a miniature as a parallel beam would have seen it, if a trial geometry were true. Its
 * samples are rays at even distances from the axis, as many on one side as on the other. */
#ifndef TOMO_CHECK_SINOGRAM_H
#define TOMO_CHECK_SINOGRAM_H

#include "tomo/check/harmonics.h"
#include "tomo/check/miniature.h"

enum { SINOGRAM_MOST_VIEWS = HARMONICS_MOST_ANGLES, SINOGRAM_MOST_SAMPLES = 136 };

struct sinogram {
    float views[SINOGRAM_MOST_VIEWS][SINOGRAM_MOST_SAMPLES];
};

/* The rays lie one column apart. They are still those of the miniature's views. */
void sinogram_sample(const struct miniature *miniature, const struct trial_geometry *trial,
                     int line, int samples, struct sinogram *sinogram);

/* A cubic through four views, from `first` on. */
struct view_mix {
    int first;
    float weights[4];
};

/* The ray of a fan at the distance s from the axis and the angle β has the direction
 * β − asin(s·divergence). Rebinning gathers the rays of each direction from the views around it. */
struct rebinning {
    int views, samples;
    bool is_needed;
    int directions; /* those that have all their rays */
    double angles[SINOGRAM_MOST_VIEWS];
    struct view_mix mixes[SINOGRAM_MOST_VIEWS][SINOGRAM_MOST_SAMPLES];
};

void rebinning_plan(const struct miniature *miniature, const struct trial_geometry *trial,
                    int samples, struct rebinning *rebinning);
void rebinning_apply(const struct rebinning *rebinning, const struct sinogram *fan,
                     struct sinogram *parallel);
void rebinning_transpose(const struct rebinning *rebinning, const struct sinogram *parallel,
                         struct sinogram *fan);

#endif
