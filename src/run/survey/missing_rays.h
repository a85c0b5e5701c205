/* Warns of the rays that the slices need and the scan lacks. */
#ifndef RUN_SURVEY_MISSING_RAYS_H
#define RUN_SURVEY_MISSING_RAYS_H

#include "io/scan/scan_file.h"
#include "run/survey/partial_slices.h"
#include "tomo/geometry/angles.h"

/* `coverage` is that of the first time, and `shaded_edges` are as in struct value_findings. Not
 * collective. */
status missing_rays_warn(const struct scan_file *file, const struct coverage *coverage,
                         const struct wanted_slices *wanted, const bool shaded_edges[2]);

#endif
