/* What a search for poses says when it has found nothing. No call is collective. */
#ifndef RUN_PARTICLES_FINDINGS_H
#define RUN_PARTICLES_FINDINGS_H

#include "core/observer.h"
#include "io/particles/map_output.h"
#include "io/text/json.h"
#include "particles/found_pose.h"

struct findings {
    /* By how many standard deviations the images are more like the reference than like its
     * negative. */
    double contrast;
    double max_shift;      /* pixels */
    double share_at_limit; /* of the origins */
};

/* Fills in the origins' part. Blank images do not count. */
void findings_count_origins(struct findings *findings, const struct found_pose *poses,
                            int64_t count, double max_shift);

/* Takes away a resolution that noise could have taken over from the start, or that comes from
 * inverted images, and says why. `lowpass` is the radius that gains_of_lowpass got for the start.
 */
void findings_judge_resolution(const struct findings *findings, const struct particle_set *set,
                               double lowpass, struct resolution *resolution);

/* Warns of inverted contrast, and if more than that share of the origins is at the limit. */
void findings_warn(struct observer *observer, const struct findings *findings,
                   double most_at_limit);
/* The report's fields `inverted_contrast` and `origins_at_limit`, as a new object. */
json_t *findings_describe(const struct findings *findings);

#endif
