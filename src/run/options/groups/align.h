/* The options of the search for particles' poses. */
#ifndef RUN_OPTIONS_GROUPS_ALIGN_H
#define RUN_OPTIONS_GROUPS_ALIGN_H

#include "core/numbers.h"

struct align_settings {
    const char *references, *map;
    double max_shift, angular_step;
    double lowpass;     /* Å; 0 if not given */
    struct range radii; /* both ends included; 0 for the default */
    bool half_circle, mirror;
    int64_t iterations;
    int64_t classes; /* 0 if not given */
    struct {
        bool angular_step, lowpass, half_circle, mirror, iterations;
    } given;
};

#endif
