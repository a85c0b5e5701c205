/* Finds, once for all ranks, where their rows begin in frames that are decoded by blocks.
 *
 * Left alone, each rank would fetch all that comes before its rows in every chunk, to learn the
 * sizes of the blocks (io/frames/block_index.h). So the ranks share out the frames, and then pool
 * the marks that they have found. */
#ifndef RUN_ENGINE_BLOCK_MARKS_H
#define RUN_ENGINE_BLOCK_MARKS_H

#include "io/frames/selection.h"
#include "run/engine/job.h"

/* Collective. `slabs` are the detector rows of every rank. */
status block_marks_find(const struct job *job, const struct range *slabs,
                        const struct selection *selection);

#endif
