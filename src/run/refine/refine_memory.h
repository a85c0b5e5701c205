/* Fits a refinement into its budget. */
#ifndef RUN_REFINE_REFINE_MEMORY_H
#define RUN_REFINE_REFINE_MEMORY_H

#include "particles/backend.h"
#include "run/refine/refinement.h"

/* Collective, once the device is open. Chooses the batch, the finest global search and the images
 * that stay on the device, and opens their store. Adds what it takes from the budget to `taken`. */
status refine_fit_memory(struct refinement *run, struct need *taken);

/* The plan that holds the sums of a round with that box. */
struct map_shape refine_map_shape(const struct refinement *run, int box);

#endif
