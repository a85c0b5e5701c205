/* What a refinement starts from: the particles, the starting map and the options. */
#ifndef RUN_REFINE_REFINE_INPUT_H
#define RUN_REFINE_REFINE_INPUT_H

#include "run/refine/refinement.h"

/* Not collective. Opens the particles and the start, which stays zeroed if there is none, and sets
 * the limits and the rules. Close both files even after failure. */
status refine_input_open(struct refinement *run, const char *input, struct particle_file *start);

/* Collective. Rank 0 reads the start, and resamples it into the reference. */
status refine_input_read_start(struct refinement *run, const struct particle_file *start);
/* Collective, after the survey. Makes the first reference of that start, or else of the table's
 * poses, and begins the schedule. */
status refine_input_begin(struct refinement *run);

#endif
