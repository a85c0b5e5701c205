/* A glance at the frames' values, for where a file's records alone do not say how to take them. */
#ifndef IO_SCAN_SCAN_LIGHT_H
#define IO_SCAN_SCAN_LIGHT_H

#include "io/scan/scan_opening.h"

/* True if the first frame was measured, and is no placeholder of zeros or ones. */
bool scan_light_is_measured(const struct stack *stack);

/* Some programs mark plain counts as MinIsWhite, only to show them inverted. True if the files that
 * are so marked are to be inverted; it tells the user. The files must be described. */
bool scan_light_is_inverted(const struct scan_opening *opening);

#endif
