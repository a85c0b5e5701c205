/* Finds the axis of a helical scan, whose opposite views are half a pitch apart in height. */
#ifndef RUN_SURVEY_HELIX_CENTER_H
#define RUN_SURVEY_HELIX_CENTER_H

#include "io/scan/scan_file.h"
#include "tomo/survey/center.h"

/* Not collective. The centre is a column of the full detector. */
status helix_center_search(const struct scan_file *file, int threads,
                           struct center_estimate *estimate);

#endif
