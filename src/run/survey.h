/* Looks at a small part of a scan to find its rotation axis. */
#ifndef RUN_SURVEY_H
#define RUN_SURVEY_H

#include "io/scan_file.h"
#include "tomo/center.h"

/* The lines that it reads are spread over the whole detector, whichever rows were asked for, so any
 * rows give the same slices as the whole run. The centre is a column of the full detector. */
status survey_center(const struct scan_file *file, int threads, struct center_estimate *estimate);

#endif
