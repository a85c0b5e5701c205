/* Solves the few slices that all slabs of a volume then follow; see struct solver_plan. */
#ifndef RUN_TOMO_PILOT_H
#define RUN_TOMO_PILOT_H

#include "run/engine/job.h"
#include "run/tomo/tomo_recipe.h"

/* Collective, once the job has its device. Every rank's account gets the findings, which depend
 * neither on the ranks, nor on the memory, nor on the slices that are asked for. */
status pilot_solve(struct job *job, const struct scan_file *file, const struct tomo_recipe *recipe);

#endif
