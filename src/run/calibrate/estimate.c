#include "run/calibrate/estimate.h"

#include "core/allowance.h"
#include "core/memory.h"
#include "core/text.h"
#include "run/calibrate/binned_read.h"

/* A centre that was given is doubted if the data want it so many columns away. */
static const double doubtful_center = 0.5;
/* Like a job's smallest batch, so much counts with the program's own overhead. */
static const int64_t least_memory = 64 * MEBIBYTE;

/* The default budget depends on the number of ranks, and the findings must not. The other ranks
 * wait meanwhile, so this one may have the node's share. */
static struct budget budget_for_calibration(const struct job *job) {
    struct budget budget = job->budget;
    if (job->settings->resources.memory == 0)
        budget.allowed.host = allowance_memory() / 2;
    budget.allowed.host = larger(budget.allowed.host, least_memory);
    return budget;
}

/* The fit's shifts are those of that time. */
static status fit_time(const struct job *job, const struct scan_file *file, struct range frames,
                       struct fit *fit) {
    if (file->scan.columns < FIT_LEAST_COLUMNS || range_length(frames) < FIT_LEAST_VIEWS) {
        log_warning(
            file->observer, "--calibrate needs %d columns and %d projections, and has %s and %s",
            FIT_LEAST_COLUMNS, FIT_LEAST_VIEWS, text_counted(file->scan.columns, "column").text,
            text_counted(range_length(frames), "projection").text);
        return STATUS_OK;
    }
    const struct scan_file part = scan_file_part(file, frames);
    struct budget budget = budget_for_calibration(job);
    struct binned_scan binned;
    status result = binned_scan_outline(&part.scan, budget_host_left(&budget), &binned);
    const struct need need = {.host = binned_scan_bytes(&binned)};
    if (!result)
        result = budget_check(&budget, need, "--calibrate");
    budget_take(&budget, need);
    if (!result)
        result = binned_scan_read(&part, &budget, job->threads, &binned);
    if (!result)
        binned_scan_find_air(&binned, fit->pose.numbers[POSE_AXIS], job->threads);
    const struct workshop workshop = {
        .device = job->context->device, .budget = &budget, .observer = job->observer};
    if (!result)
        result = fit_run(&binned, workshop, fit);
    binned_scan_free(&binned);
    return result;
}

/* The scanner stays as it was in the first time, so later ones get only shifts. */
static status fit_later_times(const struct job *job, const struct scan_file *file,
                              struct shift *shifts, struct fit *first) {
    status result = STATUS_OK;
    for (int64_t time = larger(1, file->times.start); time < file->times.stop && !result; time++) {
        const struct range frames = scan_file_time(file, time);
        struct fit fit = {.pose = first->pose};
        fit.pose.shifts = shifts + frames.start;
        for (int part = 0; part < PART_COLUMN_SHIFTS; part++)
            fit.outcomes[part] = OUTCOME_HELD;
        result = fit_time(job, file, frames, &fit);
        for (int part = PART_COLUMN_SHIFTS; part < POSE_PARTS; part++)
            if (fit.outcomes[part] == OUTCOME_CHANGED)
                first->outcomes[part] = OUTCOME_CHANGED;
        first->lacked_memory |= fit.lacked_memory;
        first->device_seconds += fit.device_seconds;
    }
    return result;
}

/* A centre that is given still varies in the fit, lest the other parts make up for it. */
static void hold_what_is_given(const struct geometry_request *request, struct fit *fit) {
    if (request->given.roll)
        fit->outcomes[POSE_ROLL] = OUTCOME_HELD;
    if (request->given.central_row)
        fit->outcomes[POSE_CENTRAL_PLANE] = OUTCOME_HELD;
    if (request->given.reverse)
        fit->outcomes[PART_DIRECTION] = OUTCOME_HELD;
}

/* It gives no −0. */
static double rounded(double value, double steps_in_one) {
    return round(value * steps_in_one) / steps_in_one + 0;
}

static struct calibration_findings findings_of(const struct scan_file *file,
                                               const struct fit *fit) {
    const struct scan *scan = &file->scan;
    const double *numbers = fit->pose.numbers;
    const double middle_row = (double)(scan->rows - 1) / 2;
    struct calibration_findings findings = {.central_row = middle_row + scan->central_row_offset,
                                            .roll = rounded(numbers[POSE_ROLL] * 180 / PI, 1e4),
                                            .is_reversed =
                                                file->is_reversed != fit->pose.is_reversed,
                                            .center_uncertainty = fit->axis_uncertainty,
                                            .device_seconds = fit->device_seconds};
    memcpy(findings.outcomes, fit->outcomes, sizeof findings.outcomes);
    if (findings_change(&findings, POSE_CENTRAL_PLANE))
        findings.central_row = rounded(pose_central_row(&fit->pose, scan), 1e2);
    const double lean = scan_pixel_aspect(scan) * tan(numbers[POSE_ROLL]);
    findings.center = rounded((double)file->columns.start + numbers[POSE_AXIS] +
                                  lean * (findings.central_row - middle_row),
                              1e3);
    return findings;
}

static void keep_given_center(struct observer *observer, double center,
                              struct calibration_findings *findings) {
    if (fabs(findings->center - center) > doubtful_center)
        log_warning(observer,
                    "--center %g is kept, but the data fit %.2f better; without --center, "
                    "--calibrate applies that",
                    center, findings->center);
    findings->center = center;
    findings->outcomes[POSE_AXIS] = OUTCOME_HELD;
}

status estimate_geometry(struct job *job, const struct scan_file *file,
                         const struct axis_findings *axis, struct calibration_findings *findings,
                         struct shift *shifts) {
    const double center = axis->ends[0];
    const struct range first = scan_file_time(file, 0);
    struct fit fit = {.pose = pose_of_scan(&file->scan, center - (double)file->columns.start),
                      .trusts_axis =
                          !axis->was_found || axis->estimate.confidence == CONFIDENCE_HIGH};
    fit.pose.shifts = shifts + first.start;
    hold_what_is_given(&job->settings->scan.geometry, &fit);
    status result = fit_time(job, file, first, &fit);
    if (!result)
        result = fit_later_times(job, file, shifts, &fit);
    if (result)
        return result;
    if (fit.lacked_memory)
        log_warning(file->observer, "--calibrate had no room for its finest steps, so its findings "
                                    "are rougher; raise --memory, or --gpu-memory");
    *findings = findings_of(file, &fit);
    if (!isnan(job->settings->reconstruction.center[0]))
        keep_given_center(file->observer, center, findings);
    else if (findings->center == rounded(center, 1e3))
        findings->center = center;
    else
        findings->outcomes[POSE_AXIS] = OUTCOME_CHANGED;
    for (int64_t i = 0; i < file->scan.frames[ROLE_PROJECTION]; i++)
        shifts[i] = (struct shift){.columns = rounded(shifts[i].columns, 1e3),
                                   .rows = rounded(shifts[i].rows, 1e3)};
    return STATUS_OK;
}
