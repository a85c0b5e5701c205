/* The options that say how projections become slices. */
#ifndef RUN_OPTIONS_GROUPS_RECONSTRUCTION_H
#define RUN_OPTIONS_GROUPS_RECONSTRUCTION_H

#include "core/request/algorithm.h"
#include <stdbool.h>
#include <stdint.h>

enum wide_mode { WIDE_AUTO, WIDE_ON, WIDE_OFF };

struct reconstruction_settings {
    double center[2]; /* in the top row and the bottom one; NAN: find it */
    int64_t row;      /* of a sweep */
    int64_t bin;
    int filter;    /* an enum filter */
    int algorithm; /* an enum algorithm */
    int wide;      /* a wide_mode */
    /* Of a solver, where they are given. */
    int64_t iterations;
    double smoothing;
    bool positive;
    bool calibrate;
    struct {
        bool row, algorithm, iterations, smoothing, positive;
    } given;
};

#endif
