/* Names values that cannot be what they are said to be. Those that can only give a wrong volume are
 * refused; those that an unusual sample could explain get a warning. */
#ifndef TOMO_SURVEY_PLAUSIBLE_H
#define TOMO_SURVEY_PLAUSIBLE_H

#include "core/observer.h"
#include "tomo/survey/profile.h"

/* Refuses unsigned counts that were stored as signed ones. */
status plausible_check_sign(const struct excerpt *excerpt);

/* `finds_air` is true where the open beam is taken from the air in each projection, so that the
 * values' scale does not matter. */
status plausible_check_flats(struct observer *observer, const struct profile *profile,
                             bool finds_air);
status plausible_check_values(struct observer *observer, const struct profile *profile,
                              enum input_kind kind, bool finds_air);

/* Whether the brightest part of the projections is about the open beam, as air is. */
bool plausible_reaches_open_beam(const struct profile *profile);
/* Warns, and gives true, if the flats that a white level replaces suit the projections better. */
bool plausible_warn_of_level(struct observer *observer, double level,
                             const struct profile *with_level, const struct profile *with_flats);

/* Whether the sample covers the first columns, and the last, more than it does the other edge. */
void plausible_shaded_edges(const struct profile *profile, enum input_kind kind, bool shaded[2]);
/* Which edges are darker than air, by a share of the sample's own shadow. */
void plausible_covered_edges(const struct profile *profile, enum input_kind kind, bool covered[2]);

#endif
