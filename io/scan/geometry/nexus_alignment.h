/* What a NeXus file records of a tilted axis, and of a cone's central ray. */
#ifndef IO_SCAN_GEOMETRY_NEXUS_ALIGNMENT_H
#define IO_SCAN_GEOMETRY_NEXUS_ALIGNMENT_H

#include "io/scan/scan_opening.h"

/* Adds to the terms what is not known yet, and warns of what it cannot add. It needs the beam. */
void nexus_read_alignment(const struct scan_opening *opening, struct geometry_request *terms);

#endif
