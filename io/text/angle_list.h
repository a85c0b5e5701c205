/* Angles that the user gives. */
#ifndef IO_TEXT_ANGLE_LIST_H
#define IO_TEXT_ANGLE_LIST_H

#include "core/observer.h"
#include "core/status.h"

/* `text` is FIRST:LAST in degrees, for `wanted` evenly spaced angles with both ends included, or a
 * file that has them in a column or on a single line, in degrees unless its heading says otherwise.
 * Gives them in radians, newly allocated, and their number. */
status angle_list_read(struct observer *observer, const char *text, int64_t wanted, double **angles,
                       int64_t *count);
bool angle_list_is_file(const char *text);

#endif
