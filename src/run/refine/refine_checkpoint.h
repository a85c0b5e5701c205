/* Lets a refinement continue from its last round. Rank 0 writes and reads all that one round leaves
 * to the next, so a checkpoint does not depend on the ranks or the back end. */
#ifndef RUN_REFINE_REFINE_CHECKPOINT_H
#define RUN_REFINE_REFINE_CHECKPOINT_H

#include "run/refine/refinement.h"

/* Collective. Takes up the checkpoint beside the output, if there is one that suits this job. */
status refine_checkpoint_resume(struct refinement *run, const struct claim *output,
                                bool *has_resumed);
/* Collective. One that cannot be saved gets a warning, and sets `*gives_up`. */
status refine_checkpoint_save(const struct refinement *run, const struct claim *output,
                              bool *gives_up);

#endif
