/* From the options to a solver. Not collective. */
#ifndef RUN_TOMO_SOLVER_CHOICE_H
#define RUN_TOMO_SOLVER_CHOICE_H

#include "core/observer.h"
#include "run/options/groups/reconstruction.h"
#include "tomo/iterative/solver_plan.h"

/* Sets the plan's kind and settings, and refuses the options that the algorithm has no use for. */
status solver_choose(const struct reconstruction_settings *asked, struct solver_plan *plan);
/* The radius of the cylinder as which a solver continues a very wide sample whose diameter was not
 * given, with a warning; or 0. */
double solver_assume_radius(struct observer *observer, const struct solver_plan *plan,
                            const struct geometry *geometry);

#endif
