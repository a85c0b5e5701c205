/* Continues the views of a coupled problem beyond the detector, for --sample-diameter. */
#ifndef RUN_COUPLED_CONTINUED_VIEWS_H
#define RUN_COUPLED_CONTINUED_VIEWS_H

#include "run/coupled/spread_space.h"
#include "tomo/resample/continuation.h"

/* Adds the continued columns to the geometry. With a radius of 0 there are none. */
status continued_views_aim(struct geometry *geometry, double radius, bool joins_halves,
                           struct continuation *continuation);
/* Collective. Fills those columns of the data. */
status continued_views_fill(struct continuation continuation, const struct spread_space *rays,
                            struct field *data);

#endif
