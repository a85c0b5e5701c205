/* The file beside the output that --calibrate leaves for --shifts. No call is collective. */
#ifndef RUN_CALIBRATE_SHIFTS_FILE_H
#define RUN_CALIBRATE_SHIFTS_FILE_H

#include "io/scan/scan_file.h"
#include "run/engine/job.h"

/* After the output's stem. */
#define SHIFTS_FILE_ENDING "_shifts.txt"

/* On rank 0. Refuses to replace an input, or any file but one of an earlier calibration. */
status shifts_file_check(const struct job *job, const char *path);
/* The scan's shifts, with a line for each projection of its file; zeros for those not in use. Newly
 * allocated; NULL when out of memory. */
char *shifts_file_text(const struct scan_file *file);
/* On rank 0. Whole, or not at all. */
status shifts_file_save(const struct job *job, const char *path, const char *text);

#endif
