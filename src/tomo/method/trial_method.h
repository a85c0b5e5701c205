/* A sweep over anything in a method's setup. Each trial has a method of its own, which makes one
 * slice from a copy of the frames that it needs. So the trials of a band share one reading of the
 * scan. Holding methods take their turns; summing ones are all on the device at once. */
#ifndef TOMO_METHOD_TRIAL_METHOD_H
#define TOMO_METHOD_TRIAL_METHOD_H

#include "tomo/method/method.h"

struct trials {
    const struct method_kind *kind;
    /* Of prepared frames, at one time and on one grid, with the extremes first and last. */
    const struct method_setup *setups;
    int64_t count;
    int64_t slice; /* of the grid */
};

/* The method's slice `slice` + i is trial i. The setups are copied, and its views cannot be
 * changed. Destroy it even after failure. */
status trial_method_create(const struct trials *trials, struct method *method);

#endif
