/* Whether the beam diverges, and how: from the options, or from the file's two distances. */
#ifndef IO_SCAN_STEPS_SCAN_CONE_H
#define IO_SCAN_STEPS_SCAN_CONE_H

#include "core/data/scan.h"
#include "core/status.h"

struct scan_opening;

/* Leaves the distances and the pixel size that belong to the beam's shape. It needs the angles. */
status scan_choose_beam(struct scan_opening *opening);

#endif
