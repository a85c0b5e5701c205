/* What a refinement says of its input and its result. No call is collective. */
#ifndef RUN_REFINE_REFINE_FINDINGS_H
#define RUN_REFINE_REFINE_FINDINGS_H

#include "run/particles/findings.h"
#include "run/refine/refinement.h"

/* Once the images' faults are known. Counts the halves, and refuses a set that has not two. */
status refine_check_halves(const struct refinement *run, int64_t halves[2]);
/* Names a start whose contrast or symmetry does not suit the job. */
void refine_warn_of_start(const struct refinement *run);
/* On rank 0, while the particles have the table's poses. Names the images that were left out, and
 * origins at the limit. */
status refine_judge_poses(const struct refinement *run, struct findings *findings);
/* On rank 0, once they have their new poses. Gives the maps their FSC, and a resolution if the
 * refinement has found one. Warns of whatever makes that doubtful. */
status refine_judge_maps(struct refinement *run, const struct findings *findings,
                         struct map_result *maps);

/* The report's fields for the rounds. */
json_t *refine_describe_course(const struct refinement *run);

#endif
