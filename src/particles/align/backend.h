/* What a back end does to find poses: it runs the steps' formulas, and transforms planes. The calls
 * are queued in order with the passes. */
#ifndef PARTICLES_ALIGN_BACKEND_H
#define PARTICLES_ALIGN_BACKEND_H

#include "particles/align/flat_fit.h"
#include "particles/align/map_fit.h"

/* Each name has the formula <name>_step. */
#define EACH_ALIGN_STEP(DO) \
    DO(load) DO(filter) DO(window) DO(sample) DO(trials) DO(choose) DO(class)
/* Each lane runs <name>_add on zeroed sums, a struct of floats. <name>_end gets their total. */
#define EACH_ALIGN_SUM(DO) DO(scale, scale_sums) DO(flat_fit, fit) DO(map_fit, fit)

typedef void align_step(struct device *device, const struct align_work *work, int jobs);

#define ALIGN_STEP_METHOD(name) align_step *run_##name;
#define ALIGN_SUM_METHOD(name, sums) ALIGN_STEP_METHOD(name)

struct align_backend {
    EACH_ALIGN_STEP(ALIGN_STEP_METHOD)
    EACH_ALIGN_SUM(ALIGN_SUM_METHOD)

    /* In place, and not normalised. `planes` has room for the shape's batch, and those beyond
     * `count` may be spoiled. With a count of 0 it only gets ready, which takes a GPU a moment. */
    status (*transform)(struct device *device, const struct align_shape *shape,
                        struct complex32 *planes, int count, bool inverse);
};

#endif
