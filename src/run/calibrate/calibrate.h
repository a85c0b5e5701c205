/* --calibrate: finds a scan's geometry from its data, and applies it before the volume is made.
 * Rank 0 finds it, so it is the same for any number of ranks. */
#ifndef RUN_CALIBRATE_CALIBRATE_H
#define RUN_CALIBRATE_CALIBRATE_H

#include "run/calibrate/findings.h"
#include "run/survey/axis.h"

/* A zeroed one is that of a run without --calibrate, for which the later calls do nothing. */
struct calibration {
    struct calibration_findings findings;
    char *shifts_path;
    char *shifts_text; /* on rank 0, if there are shifts to save */
};

/* Collective. In place of axis_find; it changes the scan's geometry too. */
status calibration_run(struct job *job, const char *output, struct scan_file *file,
                       struct axis_findings *axis, struct calibration *calibration);
/* Collective. Once the volume is made: writes the shifts beside it. */
status calibration_save(const struct job *job, const struct calibration *calibration);
/* Adds `calibration` to the report, and gives that. */
json_t *calibration_report(const struct calibration *calibration, json_t *report);
void calibration_free(struct calibration *calibration);

#endif
