/* One round of alignment: every pose is found once, and gives new class averages or new maps. */
#ifndef RUN_PARTICLES_ALIGN_ROUND_H
#define RUN_PARTICLES_ALIGN_ROUND_H

#include "run/engine/job.h"
#include "run/particles/align/align_input.h"
#include "run/particles/align/alignment.h"

/* Once the device is open. Takes what lasts through all rounds from the budget, and chooses the
 * target's batches. Refuses a job whose search, maps or output cannot fit. Give `taken` back even
 * after failure. Not collective. */
status align_fit_memory(struct job *job, const struct particle_file *particles,
                        struct align_target *target, struct need *taken);

/* For the searches of that round and of all later ones. */
struct progress align_progress_start(const struct job *job, const struct particle_set *set,
                                     const struct align_target *target, int first_round);

/* Collective. Rounds count from 1. The averages replace the target's references. Against a map, the
 * particles get their poses, and `found` brings the maps of the round before. */
status align_round(struct job *job, struct particle_file *particles, struct align_target *target,
                   int round, struct alignment *found);

#endif
