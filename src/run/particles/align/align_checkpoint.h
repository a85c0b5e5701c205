/* Saves an alignment after each round, and takes it up again. All calls are collective. */
#ifndef RUN_PARTICLES_ALIGN_CHECKPOINT_H
#define RUN_PARTICLES_ALIGN_CHECKPOINT_H

#include "run/particles/align/align_input.h"
#include "run/particles/align/alignment.h"
#include "run/particles/round_checkpoint.h"

struct align_checkpoint {
    struct round_checkpoint file;
    int64_t particles;
    struct align_target *target;
    struct alignment *found;
    bool has_given_up;
};

/* Once the target is read. It and `found` must outlive the checkpoint. */
struct align_checkpoint align_checkpoint_of(struct job *job, const struct claim *output,
                                            int64_t particles, struct align_target *target,
                                            struct alignment *found);
/* Restores what an earlier run of this job has saved, if anything. `rounds` are those that are
 * done. */
status align_checkpoint_resume(const struct align_checkpoint *checkpoint, int *rounds);
status align_checkpoint_save(struct align_checkpoint *checkpoint, int round);

#endif
