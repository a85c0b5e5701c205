/* Finds the axis of a laminography scan, parallel or cone. Not collective. */
#ifndef RUN_SURVEY_LAMINOGRAPHY_CENTER_H
#define RUN_SURVEY_LAMINOGRAPHY_CENTER_H

#include "io/scan/scan_file.h"
#include "tomo/survey/center.h"

/* The centre is a column of the full detector. */
status laminography_center_search(const struct scan_file *file, int threads,
                                  struct center_estimate *estimate);

#endif
