/* Fits the geometry to a scan's data, on this rank's device. Not collective. */
#ifndef RUN_CALIBRATE_ESTIMATE_H
#define RUN_CALIBRATE_ESTIMATE_H

#include "run/calibrate/findings.h"
#include "run/survey/axis.h"

/* The axis, and `shifts` for each projection in use, are the start. The
 * findings and the shifts are then what is to be used. */
status estimate_geometry(struct job *job, const struct scan_file *file,
                         const struct axis_findings *axis, struct calibration_findings *findings,
                         struct shift *shifts);

#endif
