/* Gives any method a straight orbit. The prepared frames of a rolled or shifted detector, or of
 * free views, are resampled on their way to it, so cleaning stays on the real detector. Those
 * of a sample that is wider than the field are then continued. */
#ifndef TOMO_METHOD_STRAIGHT_METHOD_H
#define TOMO_METHOD_STRAIGHT_METHOD_H

#include "tomo/method/method.h"
#include "tomo/resample/fitted_orbit.h"

/* If so, the frames must be prepared ones. */
static inline bool straight_method_is_needed(const struct method_setup *setup) {
    return !geometry_is_straight(&setup->series) || setup->sample_radius > 0;
}

/* Refuses what that kind, or the straightening, cannot reconstruct. */
status straight_method_check(const struct method_kind *kind, const struct method_setup *setup);
/* As method_create, but wraps the method where that is needed. */
status straight_method_create(const struct method_kind *kind, const struct method_setup *setup,
                              struct method *method);

/* What a method is given in place of free views. It borrows the fit's lists. */
struct method_setup straight_method_fitted_setup(const struct fitted_orbit *fit,
                                                 const struct method_setup *real);

#endif
