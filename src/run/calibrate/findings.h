/* What --calibrate has found, and how that is told. No call is collective. */
#ifndef RUN_CALIBRATE_FINDINGS_H
#define RUN_CALIBRATE_FINDINGS_H

#include "io/scan/scan_file.h"
#include "tomo/calibrate/fit.h"

#include <limits.h>

/* The numbers are as the options take them, and have only the digits that are printed. */
struct calibration_findings {
    enum outcome outcomes[POSE_PARTS];
    double center, central_row;
    double roll; /* degrees */
    bool is_reversed;
    double center_uncertainty;
    double seconds, device_seconds;
};

static inline bool findings_change(const struct calibration_findings *findings, int part) {
    return findings->outcomes[part] == OUTCOME_CHANGED;
}

static inline bool findings_have_shifts(const struct calibration_findings *findings) {
    return findings_change(findings, PART_COLUMN_SHIFTS) ||
           findings_change(findings, PART_ROW_SHIFTS);
}

/* Takes the scan with the findings applied, and the file that its shifts go to, or NULL. */
void findings_tell(const struct calibration_findings *findings, const struct scan_file *file,
                   const char *shifts_path);

struct option_words {
    char text[4 * PATH_MAX + 256];
};

/* For the report: the options that repeat the result, and the names of parts and outcomes. */
struct option_words findings_as_options(const struct calibration_findings *findings,
                                        const char *shifts_path);
const char *findings_part_key(int part);
const char *findings_outcome_key(enum outcome outcome);

#endif
