/* Angles that the user gives. */
#ifndef IO_ANGLE_LIST_H
#define IO_ANGLE_LIST_H

#include "core/status.h"

/* `text` is FIRST:LAST, for `wanted` evenly spaced angles with both ends included, or a file with
 * one on each line; in degrees. Gives them in radians, newly allocated, and their number. */
status angle_list_read(const char *text, int64_t wanted, double **angles, int64_t *count);

#endif
