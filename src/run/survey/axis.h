/* Where the axis is: as given, or as found. */
#ifndef RUN_SURVEY_AXIS_H
#define RUN_SURVEY_AXIS_H

#include "io/scan/scan_file.h"
#include "run/engine/job.h"
#include "tomo/survey/center.h"

/* All centres are columns of the full detector. */
struct axis_findings {
    double ends[2]; /* the axis at the top and bottom rows, or a sweep's first and last */
    bool was_found;
    struct center_estimate estimate; /* if so. But for its centre, on rank 0 only */
};

/* Collective. `asked` is the axis at the top and bottom rows; with NaN it is found, and told. */
status axis_locate(const struct job *job, const struct scan_file *file, const double asked[2],
                   struct axis_findings *axis);

#endif
