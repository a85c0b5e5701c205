/* --calibrate: finds a scan's geometry from its data, and applies it before the volume is made.
 * Rank 0 finds it, so it is the same for any number of ranks. */
#ifndef RUN_CALIBRATE_CALIBRATE_H
#define RUN_CALIBRATE_CALIBRATE_H

#include "run/calibrate/findings.h"
#include "run/survey/axis.h"

/* Not collective. Refuses a scan that cannot be calibrated. */
status calibration_check(const struct settings *settings, const struct scan_file *file);
/* Collective. In place of axis_find; it changes the scan's geometry too. `shifts_path` is the file
 * that the shifts will go to, or NULL. */
status calibration_find(struct job *job, const char *shifts_path, struct scan_file *file,
                        struct axis_findings *axis, struct calibration_findings *findings);

#endif
