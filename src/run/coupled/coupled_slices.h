/* The slices of a solver that needs all of them at once. The ranks solve each time together, and
 * the sink then takes its slices from the solutions. */
#ifndef RUN_COUPLED_COUPLED_SLICES_H
#define RUN_COUPLED_COUPLED_SLICES_H

#include "run/tomo/tomo_slices.h"

/* The detector rows that each rank reads. */
struct range coupled_slices_rows(const struct tomo_slices *slices);
/* Collective, in place of sink_fill. */
status coupled_slices_fill(struct tomo_slices *slices);

#endif
