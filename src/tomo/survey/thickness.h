/* How thick the sample is in an excerpt: at most, and where the detector ends. */
#ifndef TOMO_SURVEY_THICKNESS_H
#define TOMO_SURVEY_THICKNESS_H

#include "tomo/survey/profile.h"

struct thickness {
    double greatest;       /* line integral, of a few pixels side by side */
    bool passes_beyond[2]; /* the sample goes on beyond the first column; beyond the last */
    /* Of a sample that goes well beyond both in every view: the width, in fields, of a uniform
     * cylinder that thins as much towards the edges. Otherwise 0. */
    double fields;
};

/* `profile` is the excerpt's own. A beam that fades or leans, or flats of another exposure, leave
 * air on a straight line across the detector. A sample that is cut off gets thicker inwards. */
status thickness_measure(const struct excerpt *excerpt, const struct profile *profile,
                         struct thickness *thickness);

#endif
