#include "run/calibrate/calibration_files.h"

#include "run/calibrate/shifts_file.h"

#include <stdlib.h>

static status prepare(struct job *job, const char *output, const struct scan_file *file,
                      struct calibration *calibration) {
    calibration->shifts_path = job_path_beside(output, SHIFTS_FILE_ENDING);
    status result = calibration->shifts_path ? STATUS_OK : fail_memory("a path");
    if (!result)
        result = calibration_check(job->settings, file);
    if (!result && job->ranks->rank == 0)
        result = shifts_file_check(job, calibration->shifts_path);
    return ranks_agree(job->ranks, result);
}

status calibration_run(struct job *job, const char *output, struct scan_file *file,
                       struct axis_findings *axis, struct calibration *calibration) {
    status result = prepare(job, output, file, calibration);
    if (!result)
        result =
            calibration_find(job, calibration->shifts_path, file, axis, &calibration->findings);
    if (result)
        return result;
    if (job->ranks->rank == 0 && findings_have_shifts(&calibration->findings)) {
        calibration->shifts_text = shifts_file_text(file);
        result = calibration->shifts_text ? STATUS_OK : fail_memory("the shifts");
    }
    return ranks_agree(job->ranks, result);
}

status calibration_save(const struct job *job, const struct calibration *calibration) {
    if (!findings_have_shifts(&calibration->findings))
        return STATUS_OK;
    const char *text = calibration->shifts_text;
    return ranks_agree(job->ranks,
                       text ? shifts_file_save(job, calibration->shifts_path, text) : STATUS_OK);
}

static json_t *findings_as_json(const struct calibration_findings *findings,
                                const char *shifts_path) {
    json_t *outcomes = json_object();
    for (int part = 0; part < POSE_PARTS; part++)
        json_object_set_new(outcomes, findings_part_key(part),
                            json_string(findings_outcome_key(findings->outcomes[part])));
    const struct json_field fields[] = {
        {"outcomes", outcomes},
        {"options", json_from_text(findings_as_options(findings, shifts_path).text)},
        {"shifts", json_from_text(findings_have_shifts(findings) ? shifts_path : NULL)},
        {"seconds", json_real(findings->seconds)},
        {"device_seconds", json_real(findings->device_seconds)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}

json_t *calibration_report(const struct calibration *calibration, json_t *report) {
    if (calibration->shifts_path)
        json_object_set_new(report, "calibration",
                            findings_as_json(&calibration->findings, calibration->shifts_path));
    return report;
}

void calibration_free(struct calibration *calibration) {
    free(calibration->shifts_path);
    free(calibration->shifts_text);
}
