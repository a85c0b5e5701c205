/* Refuses a geometry that cannot be, or that options contradict. */
#ifndef IO_SCAN_GEOMETRY_GEOMETRY_CHECK_H
#define IO_SCAN_GEOMETRY_GEOMETRY_CHECK_H

#include "io/scan/geometry/described_geometry.h"

status geometry_check(const struct described_geometry *geometry,
                      const struct scan_request *request);
/* The error for an option that describes an orbit, beside the free views from that source. */
status geometry_refuse_beside_views(const char *option, const char *views);

#endif
