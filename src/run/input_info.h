/* What is learnt of an input without reading its frames, for `info` and for a batch's dry run. */
#ifndef RUN_INPUT_INFO_H
#define RUN_INPUT_INFO_H

#include "core/status.h"
#include "io/text/json.h"

#include <stdio.h>

struct input_info {
    int64_t output_bytes;
    bool has_poses; /* of particles */
    /* Why a run without --algorithm would be refused. The rest is then that of a solver. */
    struct failure needs_solver;
    json_t *json; /* as share/doc/output.md lists it; a new reference */
};

#endif
