#include "run/tomo/tomo_job.h"

#include "run/calibrate/calibration_files.h"
#include "run/check/scan_check.h"
#include "run/engine/job_report.h"
#include "run/tomo/tomo_report.h"
#include "run/tomo/tomo_run.h"

/* Only a level grid is known before the centre is. All ranks may share a solver's work. */
static bool may_get_slices(const struct tomo_recipe *recipe, int rank) {
    if (recipe->solver.kind)
        return true;
    const int64_t pairs = divide_up(range_length(recipe->slices), 2);
    return !recipe->grid_is_level || rank < larger(1, recipe->volume.times) * pairs;
}

static status find_geometry(struct tomo_run *run, struct calibration *calibration) {
    const struct reconstruction_settings *asked = &run->job->settings->reconstruction;
    if (!asked->calibrate)
        return axis_find(run->job, &run->file, asked->center, &run->axis);
    return calibration_run(run->job, run->sink.output.request.path, &run->file, &run->axis,
                           calibration);
}

/* The centre was found in the geometry that is now in doubt. */
static void heed_verdict(struct tomo_run *run, enum verdict verdict) {
    run->recipe.verdict = verdict_name(verdict);
    struct center_estimate *center = &run->axis.estimate;
    if (verdict != VERDICT_DOUBTFUL || center->confidence != CONFIDENCE_HIGH)
        return;
    center->confidence = CONFIDENCE_LOW;
    center->doubt = "the check doubts the geometry";
    run->recipe.center_confidence = confidence_name(center->confidence);
}

static status make_volume(struct tomo_run *run, const char *input, struct calibration *calibration,
                          struct scan_check *check) {
    struct job *job = run->job;
    status result = tomo_run_open(run, input);
    if (result)
        return result;
    result = tomo_run_survey(run, "_rec.h5", may_get_slices(&run->recipe, job->ranks->rank));
    if (result)
        return result;
    result = find_geometry(run, calibration);
    if (result)
        return result;
    axis_warn(job, &run->file, &run->axis);
    result = tomo_run_choose_method(run, run->file.times);
    if (result)
        return result;
    *check = scan_check_run(job, &run->file, &run->recipe);
    heed_verdict(run, check->verdict);
    axis_tell(job, &run->axis);
    job_end_phase(job, PHASE_CENTER);
    result = tomo_run_reconstruct(run, true);
    return result ? result : calibration_save(job, calibration);
}

static json_t *check_as_json(const struct scan_check *check) {
    const double misfit = check->misfit;
    json_t *findings = json_array();
    if (*check->finding)
        json_array_append_new(findings, json_from_text(check->finding));
    return json_pack("{s:s, s:o, s:o}", "verdict", verdict_name(check->verdict), "misfit",
                     isfinite(misfit) ? json_real(round(misfit * 1e4) / 1e4) : json_null(),
                     "findings", findings);
}

status tomo_job_run(struct job *job, const char *input) {
    struct tomo_run run = {.job = job};
    struct calibration calibration = {0};
    struct scan_check check = {0};
    status result = tomo_run_finish(&run, make_volume(&run, input, &calibration, &check));
    if (!result) {
        json_t *report =
            tomo_report(&run.input, &run.axis, &run.recipe, run.slices.tally, &run.sink);
        json_object_set_new(report, "check", check_as_json(&check));
        result = job_save_report(job, calibration_report(&calibration, report));
    }
    calibration_free(&calibration);
    tomo_run_free(&run);
    return result;
}
