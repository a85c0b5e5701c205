/* The options that a sweep can step through. */
#ifndef RUN_OPTIONS_GROUPS_SWEEP_H
#define RUN_OPTIONS_GROUPS_SWEEP_H

#include "core/data/swept.h"

#include <stdbool.h>

/* FIRST:LAST:STEP. A single value has the step 0, and "auto" has NAN for its ends. */
struct steps {
    double first, last, step;
};

struct sweep_settings {
    struct steps steps[SWEPT_COUNT];
    bool given[SWEPT_COUNT];
};

static inline bool steps_are_range(struct steps steps) {
    return steps.step > 0 && steps.last >= steps.first;
}

/* The first quantity from `from` on that has a range; SWEPT_COUNT if none has. */
static inline enum swept sweep_next_range(const struct sweep_settings *sweep, int from) {
    while (from < SWEPT_COUNT && !steps_are_range(sweep->steps[from]))
        from++;
    return (enum swept)from;
}

#endif
