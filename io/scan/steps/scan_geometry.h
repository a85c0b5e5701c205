/* A scan's angles, its beam, and how its scanner differs from an ideal one. */
#ifndef IO_SCAN_STEPS_SCAN_GEOMETRY_H
#define IO_SCAN_STEPS_SCAN_GEOMETRY_H

#include "io/scan/scan_opening.h"

/* The user's options win over what the file records. It needs the mirroring. */
status scan_choose_geometry(struct scan_opening *opening);

#endif
