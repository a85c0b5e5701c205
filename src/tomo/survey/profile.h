/* An excerpt's corrected values across the detector, in a few zones of columns. A zone holds enough
 * pixels that noise, zingers and the fringes of phase contrast hardly move it. */
#ifndef TOMO_SURVEY_PROFILE_H
#define TOMO_SURVEY_PROFILE_H

#include "core/numbers.h"
#include "core/status.h"
#include "tomo/survey/excerpt.h"

enum { PROFILE_MOST_ZONES = 16 };

/* A mean, and the mean of the magnitudes. They are alike where all values have one sign. */
struct mean {
    double value, magnitude;
};

/* Of counts, the values are transmissions; otherwise they are as stored. */
struct profile {
    int zones; /* those behind slits, or with no measurement, are left out */
    double medians[PROFILE_MOST_ZONES]; /* over the projections */
    double lower_quartiles[PROFILE_MOST_ZONES];
    double noise;    /* of a zone in one projection */
    double edges[2]; /* the mean of the first columns, and of the last; NaN if unknown */

    /* Over the pixels that have measurements. */
    double dark;
    struct mean open, signal; /* the flats, and the projections, less the dark */

    double flat_gain; /* by which the flats were multiplied, for their exposure */
    double brightest; /* the open beam of the brightest zone */

    struct range widest_gap;  /* columns with no measurement, between pixels in the beam */
    double dead_runs;         /* how many runs of such pixels begin at each pixel */
    struct range lit_columns; /* the others lie behind slits */
};

/* The flats lie above the dark hardly more often than below it. */
static inline bool profile_is_unlit(const struct profile *profile) {
    return profile->open.value < 0.3 * profile->open.magnitude;
}

/* With a count or so in a pixel, flats are 0 here and there. */
static inline bool profile_explains_by_chance(const struct profile *profile, int64_t dead_columns) {
    return pow(profile->dead_runs, (double)dead_columns) > 1e-5;
}

status profile_measure(const struct excerpt *excerpt, struct profile *profile);

/* The line integral of some columns in each of the excerpt's projections; NaN where unknown. */
struct strip {
    double values[EXCERPT_MOST_FRAMES], noises[EXCERPT_MOST_FRAMES];
};

/* `profile` is the excerpt's own. Bright spots and dead pixels have no say. */
status profile_measure_strip(const struct excerpt *excerpt, const struct profile *profile,
                             struct range columns, struct strip *strip);
/* Fills [frame][row][column] for the excerpt's projections; NaN where a pixel measured nothing. */
status profile_line_integrals(const struct excerpt *excerpt, const struct profile *profile,
                              float *integrals);

#endif
