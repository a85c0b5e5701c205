/* Makes the sink's slices from the solutions in the output's checkpoint. No call is collective. */
#ifndef RUN_COUPLED_SOLVED_SLICES_H
#define RUN_COUPLED_SOLVED_SLICES_H

#include "run/tomo/tomo_slices.h"

/* In place of tomo_slices_create. */
void solved_slices_create(const struct tomo_recipe *recipe, const struct tomo_input *input,
                          struct sink *sink, struct tomo_slices *slices);

#endif
