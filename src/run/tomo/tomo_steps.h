/* The part of a recipe that is chosen before the centre is known: the steps that prepare the
 * frames, the solver and the rows. No call is collective. */
#ifndef RUN_TOMO_TOMO_STEPS_H
#define RUN_TOMO_TOMO_STEPS_H

#include "run/tomo/tomo_recipe.h"

/* Checks the options that need no centre, and chooses the steps and the rows. */
status tomo_choose_steps(const struct settings *settings, const struct scan_file *file,
                         struct tomo_recipe *recipe);
/* For a sweep: narrows the recipe to the slice that was asked for, at one time. If none was, it is
 * `place` of the way through them all. */
status tomo_choose_one_slice(const struct reconstruction_settings *settings,
                             const struct scan_file *file, double place,
                             struct tomo_recipe *recipe);

#endif
