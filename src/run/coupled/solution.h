/* Solves one time of a coupled problem, and leaves its slices in the output's checkpoint. It goes
 * on from whatever an earlier run has left there. */
#ifndef RUN_COUPLED_SOLUTION_H
#define RUN_COUPLED_SOLUTION_H

#include "run/tomo/tomo_slices.h"

/* Collective. `time` counts among those that are made, and `number` among the job's solutions.
 * `slices` gives the scan, the recipe and the open sink, and gets the tally. */
status solution_find(struct tomo_slices *slices, int64_t time, int64_t number);

#endif
