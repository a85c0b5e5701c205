/* Keeps what a job on particles has after a round, so that the same command goes on from there. The
 * first part is a struct, from which the job can tell the sizes of the others. All calls are
 * collective. */
#ifndef RUN_PARTICLES_ROUND_CHECKPOINT_H
#define RUN_PARTICLES_ROUND_CHECKPOINT_H

#include "io/file/claim.h"
#include "run/particles/particle_checkpoint.h"

enum { ROUND_MOST_PARTS = 8 };

struct round_checkpoint {
    struct job *job;
    const struct claim *output;
    struct signature signature; /* on rank 0 */
};

struct round_part {
    void *data;
    int64_t bytes;  /* a multiple of 4 */
    bool is_shared; /* all ranks have it, and not only rank 0 */
};

struct round_parts {
    int count;
    struct round_part list[ROUND_MOST_PARTS];
};

struct round_checkpoint round_checkpoint_of(struct job *job, const struct claim *output,
                                            const struct checkpoint_source *source);

/* True if there is a whole checkpoint of this job; all ranks then have its first part. Any other is
 * dropped, with a warning. */
bool round_checkpoint_find(const struct round_checkpoint *checkpoint, void *first, int64_t bytes);
/* Fills the parts from the checkpoint that was found, which was saved after that round. */
status round_checkpoint_read(const struct round_checkpoint *checkpoint,
                             const struct round_parts *parts, int round);
/* A checkpoint that cannot be saved is no failure, but gives a warning and sets `gives_up`. */
status round_checkpoint_save(const struct round_checkpoint *checkpoint,
                             const struct round_parts *parts, bool *gives_up);

#endif
