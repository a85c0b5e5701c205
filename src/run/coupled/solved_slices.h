/* Makes the sink's slices from the solutions of a coupled solver. No call is collective. */
#ifndef RUN_COUPLED_SOLVED_SLICES_H
#define RUN_COUPLED_SOLVED_SLICES_H

#include "run/tomo/tomo_slices.h"

/* In place of tomo_slices_create. The caller sets the slices' `solutions` before any is made. */
void solved_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                          struct sink *sink, struct tomo_slices *slices);

#endif
