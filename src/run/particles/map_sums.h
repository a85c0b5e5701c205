/* Moves a map's Fourier sums between the ranks, and to and from a file.
 *
 * Only the cells inside the sphere travel, as three floats each, in pieces of a few megabytes. The
 * ranks form a chain: each adds its own piece to the one from the next rank, and hands it down
 * while the following piece arrives. So all add at once, and each sends and receives the sums one
 * time, however many they are. */
#ifndef RUN_PARTICLES_MAP_SUMS_H
#define RUN_PARTICLES_MAP_SUMS_H

#include "particles/insertion.h"
#include "run/engine/job.h"

struct map_sums {
    struct job *job;
    int box;
    struct cell *cells; /* of both halves, on the device; NULL on any last ranks that are idle */
};

/* Takes or gives the floats of those places among all that travel. */
typedef status sums_mover(void *self, struct range places, float *values);

/* How many floats travel. */
int64_t map_sums_floats(int box);

/* Collective. Adds every rank's sums to rank 0's. */
status map_sums_gather(const struct map_sums *sums);
/* Collective. Rank 0's `take` gets the total, piece by piece, and all sums stay as they are. */
status map_sums_export(const struct map_sums *sums, sums_mover *take, void *self);
/* Not collective. Adds what `give` gives, in the same pieces. With no cells it only asks for them.
 */
status map_sums_import(const struct map_sums *sums, sums_mover *give, void *self);

#endif
