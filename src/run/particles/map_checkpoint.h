/* Lets a long map resume. Its checkpoint holds the total of the ranks' sums, and which rows are in
 * it, so it does not depend on the number of ranks. */
#ifndef RUN_PARTICLES_MAP_CHECKPOINT_H
#define RUN_PARTICLES_MAP_CHECKPOINT_H

#include "run/particles/map_sums.h"
#include "run/particles/particle_feed.h"

/* Collective. particle_feed_run for all rows but those of a checkpoint, whose sums rank 0 takes up.
 * It saves a checkpoint now and then, and when it is asked to stop. Rank 0 holds the `output`, and
 * removes the checkpoint once that is published. */
status map_checkpoint_feed(const struct map_sums *sums, const struct particle_feed *feed,
                           const struct claim *output);

#endif
