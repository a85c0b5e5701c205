/* Puts a description's geometry wherever the user's options are silent. */
#ifndef IO_SCAN_LAB_LAB_GEOMETRY_H
#define IO_SCAN_LAB_LAB_GEOMETRY_H

#include "io/scan/lab/vendor.h"
#include "io/scan/scan_opening.h"

/* Afterwards the opening's request is the completed one. `path` is the description's. */
status lab_geometry_apply(const char *path, const struct lab_scan *scan,
                          struct scan_opening *opening);

#endif
