/* The options of a refinement. */
#ifndef RUN_OPTIONS_GROUPS_REFINE_H
#define RUN_OPTIONS_GROUPS_REFINE_H

#include <stdbool.h>
#include <stdint.h>

enum { REFINE_MOST_ROUNDS = 200 };

struct refine_settings {
    const char *map;
    bool local;
    double lowpass;   /* Å; 0 if not given */
    double max_shift; /* pixels */
    int64_t iterations;
    struct {
        bool max_shift;
    } given;
};

#endif
