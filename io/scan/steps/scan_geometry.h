/* How the scanner differs from an ideal one. */
#ifndef IO_SCAN_STEPS_SCAN_GEOMETRY_H
#define IO_SCAN_STEPS_SCAN_GEOMETRY_H

#include "io/scan/scan_opening.h"

/* In place of the angles, the beam and the orbit. */
status scan_choose_views(struct scan_opening *opening);
/* It needs the angles and the beam. */
status scan_choose_orbit(struct scan_opening *opening);

#endif
