/* A calibration with its file of shifts, and its part of the report. */
#ifndef RUN_CALIBRATE_CALIBRATION_FILES_H
#define RUN_CALIBRATE_CALIBRATION_FILES_H

#include "run/calibrate/calibrate.h"

/* A zeroed one is that of a run without --calibrate, for which the later calls do nothing. */
struct calibration {
    struct calibration_findings findings;
    char *shifts_path;
    char *shifts_text; /* on rank 0, if there are shifts to save */
};

/* Collective. As calibration_find, for shifts that go beside the output. */
status calibration_run(struct job *job, const char *output, struct scan_file *file,
                       struct axis_findings *axis, struct calibration *calibration);
/* Collective. Once the volume is made: writes the shifts beside it. */
status calibration_save(const struct job *job, const struct calibration *calibration);
/* Adds `calibration` to the report, and gives that. */
json_t *calibration_report(const struct calibration *calibration, json_t *report);
void calibration_free(struct calibration *calibration);

#endif
