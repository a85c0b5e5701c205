/* What was counted and timed while slices were made, and its sum over the ranks. */
#ifndef RUN_ENGINE_TALLY_H
#define RUN_ENGINE_TALLY_H

#include "run/engine/job.h"
#include "tomo/analytic/backend.h"
#include "tomo/grid.h"

struct tally {
    int64_t counts[COUNTERS]; /* by the passes before the method */
    double prepare_seconds, rings_seconds;
    struct tomo_tally method;
};

static inline double tally_seconds(const struct tally *tally) {
    return tally->prepare_seconds + tally->rings_seconds + tomo_tally_seconds(&tally->method);
}

/* Collective. Leaves the counts of all ranks in `counts`, and tells of the bad ones among `pixels`,
 * which are either mended or left out. */
void tally_tell_faults(const struct job *job, struct tally *tally, int64_t pixels,
                       bool are_left_out);

#endif
