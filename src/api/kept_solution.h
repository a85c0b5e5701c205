/* Solves a coupled problem, and keeps the solution in the host's memory, where the program would
 * keep it in a checkpoint. */
#ifndef API_KEPT_SOLUTION_H
#define API_KEPT_SOLUTION_H

#include "run/coupled/float_store.h"
#include "run/tomo/tomo_slices.h"

struct kept_solution {
    struct float_store voxels;
    struct budget *budget;
};

/* Makes it the slices' source of solutions. Zero it first, and free it even after failure. */
status kept_solution_find(struct tomo_slices *slices, struct kept_solution *solution);
void kept_solution_free(struct kept_solution *solution);

#endif
