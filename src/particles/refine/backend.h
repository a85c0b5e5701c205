/* What a back end does for a refinement. It owns only loops: all choices are made on the host, for
 * a batch at a time. Pointers are the device's, and calls are queued in order with the passes. */
#ifndef PARTICLES_REFINE_BACKEND_H
#define PARTICLES_REFINE_BACKEND_H

#include "core/device.h"
#include "particles/refine/map_steps.h"

/* Each name has a struct <name>_step, and the formula <name>_at. */
#define EACH_REFINE_STEP(DO) \
    DO(ramps) DO(planes) DO(list) DO(weigh) DO(embed) DO(blend) DO(sections) DO(rings)

#define REFINE_STEP_METHOD(name) \
    void (*(name))(struct device * device, const struct name##_step *step, struct grid over);

struct refine_backend {
    EACH_REFINE_STEP(REFINE_STEP_METHOD)

    /* Transforms the first `count` planes of a planes_step. There is room for `capacity`. */
    status (*transform)(struct device *device, const struct planes_step *step, int count,
                        int capacity);
    /* Gives each trial its sums, against the map of its half. */
    void (*compare)(struct device *device, const struct trials *trials,
                    const struct padded_map maps[2], struct trial_sums *sums);
    /* Adds each trial, times its weight, to the sums of its half. */
    void (*insert)(struct device *device, const struct trials *trials,
                   const struct insertion *insertion);
};

#endif
