/* The angles that a laboratory scanner measured: a table under some titles and a heading, with each
 * frame's number first, and columns of times and text beside the angle's. */
#ifndef IO_SCAN_LAB_LAB_ANGLES_H
#define IO_SCAN_LAB_LAB_ANGLES_H

#include "io/scan/lab/vendor.h"

/* Fills in `count` angles, in degrees, from `text`, which it cuts up. A closing one is left out. */
status lab_angles_parse(char *text, const char *path, int64_t count, double *angles);
/* The same from a file, made to start where the description says. */
status lab_angles_read(struct observer *observer, const char *path, const struct lab_scan *scan,
                       int64_t count, double *angles);

#endif
