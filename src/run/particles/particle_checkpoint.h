/* Whether a job on particles may take up a checkpoint. Rank 0 makes these calls. */
#ifndef RUN_PARTICLES_PARTICLE_CHECKPOINT_H
#define RUN_PARTICLES_PARTICLE_CHECKPOINT_H

#include "io/file/name_list.h"
#include "io/volume/checkpoint.h"
#include "io/volume/ledger.h"
#include "run/engine/job.h"

/* What the work that is kept was made from. */
struct checkpoint_source {
    const struct name_list *inputs;
    int64_t sizes[3];                /* whatever fixes the lengths of the file's parts */
    const char *const *free_options; /* those that may change between runs, and then NULL */
};

struct signature particle_checkpoint_sign(const struct job *job,
                                          const struct checkpoint_source *source);

/* Why the head rules the checkpoint out, as the end of a sentence; NULL if it does not. */
const char *particle_checkpoint_objection(enum checkpoint_state state, struct signature saved,
                                          struct signature own);
/* Gives the objection in a warning, and removes the checkpoint of that output. */
void particle_checkpoint_drop(const struct job *job, const char *output, const char *path,
                              const char *objection);

#endif
