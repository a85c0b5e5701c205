/* What any scan must satisfy, whether it comes from a file or from a caller's arrays. */
#ifndef IO_SCAN_STEPS_SCAN_CHECKS_H
#define IO_SCAN_STEPS_SCAN_CHECKS_H

#include "io/scan/scan_file.h"

/* Refuses options that contradict each other. */
status scan_check_request(const struct scan_request *request);
/* Refuses a cone beam that lacks a length, or cannot be. */
status scan_check_cone(const struct scan *scan);
status scan_check_aspect(const struct scan_request *request, const struct scan *scan);
void scan_warn_of_no_darks(const struct scan_file *file);

#endif
