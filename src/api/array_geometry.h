/* The geometry of a caller's scan, from its lists and the options. */
#ifndef API_ARRAY_GEOMETRY_H
#define API_ARRAY_GEOMETRY_H

#include "api/recon.h"
#include "io/scan/scan_file.h"

/* Once the file's projections and columns are chosen. */
status array_geometry_choose(const struct recon_scan *given, const struct scan_request *request,
                             struct scan_file *file);

#endif
