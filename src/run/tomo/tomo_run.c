#include "run/tomo/tomo_run.h"

#include "core/checksum.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/scan/scan_open.h"
#include "run/config.h"
#include "run/coupled/coupled_slices.h"
#include "run/survey/blanks.h"
#include "run/survey/stage_directions.h"
#include "run/tomo/analytic_preview.h"
#include "run/tomo/geometry_summary.h"
#include "run/tomo/pilot.h"
#include "run/tomo/solver_report.h"
#include "run/tomo/tomo_report.h"
#include "run/tomo/tomo_steps.h"

#include <stdlib.h>

status tomo_run_open(struct tomo_run *run, const char *path) {
    const struct job *job = run->job;
    config_warn_of_inherited(job->observer, &job->settings->record, path);
    status result =
        scan_file_open_together(job->observer, job->ranks, path, &job->settings->scan, &run->file);
    if (!result)
        result = tomo_choose_steps(job->settings, &run->file, &run->recipe);
    return ranks_agree(job->ranks, result);
}

static status list_inputs(const void *self, struct name_list *inputs) {
    const struct tomo_run *run = self;
    const status result = scan_file_list(&run->file, inputs);
    return result ? result : scan_request_list(&run->job->settings->scan, inputs);
}

static struct phrase describe_calibration(const struct scan_file *file, enum frame_role role) {
    if (!file->has_level[role])
        return text_counted(file->scan.frames[role], role_name(role));
    struct phrase phrase = {""};
    text_append(phrase.text, sizeof phrase.text, "%s", file->stacks[role].label);
    return phrase;
}

static void announce(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    log_info(file->observer, "%s: %s of %lld x %lld %s, %s, %s", file->path,
             text_counted(scan->frames[ROLE_PROJECTION], "projection").text, (long long)scan->rows,
             (long long)file->detector_columns, sample_name(scan->types[ROLE_PROJECTION]),
             describe_calibration(file, ROLE_FLAT).text,
             describe_calibration(file, ROLE_DARK).text);
    if (scan_is_cone(scan))
        log_info(file->observer, "%s beam: magnification %.4g, voxels of %.4g um",
                 scan->rows > 1 ? "cone" : "fan", scan_magnification(scan), scan_voxel_size(scan));
    geometry_announce(file);
    if (scan->flat_series > 1)
        log_info(file->observer, "interpolating between %d series of flats", scan->flat_series);
}

status tomo_run_survey(struct tomo_run *run, const char *ending, bool working) {
    struct job *job = run->job;
    status result = sink_name(&run->sink, job, run->file.path, ending, list_inputs, run);
    if (result)
        return result;
    job_take_resources(job, working);
    result = blanks_leave_out(job, &run->file);
    if (!result)
        result = scan_file_check_times(&run->file);
    if (!result)
        result = stage_directions_check(job, &run->file);
    if (result)
        return result;
    announce(&run->file);
    result = tomo_run_check_values(run, scan_file_open);
    job_end_phase(job, PHASE_OPEN);
    return result;
}

/* Work is resumed only if this is the same. It counts on rank 0. */
static uint64_t input_signature(const struct tomo_run *run) {
    const struct axis_findings *axis = &run->axis;
    const struct hardening *curve = &run->recipe.steps.hardening;
    uint64_t signature = scan_file_signature(&run->file);
    if (hardening_is_on(*curve))
        signature = hash_bytes(signature, curve, sizeof *curve);
    if (!axis->was_found)
        return signature;
    return hash_bytes(signature, &axis->estimate.center, sizeof axis->estimate.center);
}

static void label_preview(const struct scan_file *file, const struct tomo_recipe *recipe,
                          struct preview *preview) {
    preview->verdict = recipe->verdict;
    if (preview->runs_in_time) {
        preview->label_first = file->times.start;
        preview->label_step = 1;
    } else if (!recipe->grid_is_level) {
        preview->label = "slice";
        preview->label_first = recipe->slices.start;
    } else {
        preview->label_first = recipe->rows.start * recipe->steps.row_bin;
        preview->label_step = recipe->steps.row_bin;
    }
}

static struct range rows_to_read(const struct tomo_slices *slices) {
    return slices->recipe->is_coupled ? coupled_slices_rows(slices) : tomo_slices_own_rows(slices);
}

/* Collective. What comes before a solver's volume, while the device is still empty. */
static status prepare_solver(struct tomo_run *run) {
    const struct tomo_recipe *recipe = &run->recipe;
    struct sink *sink = &run->sink;
    status result = job_wait_for_device(run->job);
    if (!result && sink->preview.values)
        result = analytic_preview_make(sink, &run->file, recipe, run->axis.ends);
    if (!result && recipe->solver.has_pilot && sink->resumed < volume_count(&recipe->volume))
        result = pilot_solve(run->job, &run->file, recipe);
    job_end_phase(run->job, PHASE_PLAN);
    return result;
}

static json_t *describe_settings(const void *self) {
    const struct tomo_slices *slices = self;
    return tomo_describe_settings(slices->file, slices->recipe, slices->sink);
}

static json_t *describe_input(const void *self) {
    const struct tomo_slices *slices = self;
    return tomo_describe_input(slices->file);
}

status tomo_run_reconstruct(struct tomo_run *run, bool collects_preview) {
    struct job *job = run->job;
    struct sink *sink = &run->sink;
    const struct tomo_recipe *recipe = &run->recipe;
    const uint64_t signature = job->ranks->rank == 0 ? input_signature(run) : 0;
    sink->maker.describe_settings = describe_settings;
    sink->maker.describe_input = describe_input;
    status result = sink_open(sink, &recipe->volume, signature, collects_preview);
    if (result)
        return result;
    label_preview(&run->file, recipe, &sink->preview);
    job_end_phase(job, PHASE_CREATE);
    if (recipe->solver.kind)
        result = prepare_solver(run);
    if (result)
        return result;

    if (sink->resumed < volume_count(&recipe->volume))
        result = tomo_input_stage(&run->input, job, rows_to_read(&run->slices),
                                  preparation_margin(&recipe->steps), sink->output.claim.partial);
    if (result)
        return result;
    job_end_phase(job, PHASE_STAGE);
    result = recipe->is_coupled ? coupled_slices_fill(&run->slices) : sink_fill(sink);
    if (!result && recipe->solver.kind)
        solver_report_close(job->ranks, recipe->solver.settings, recipe->solver.account);
    return result;
}

status tomo_run_finish(struct tomo_run *run, status so_far) {
    const struct volume *volume = &run->recipe.volume;
    char caption[96] = "";
    if (run->recipe.solver.kind)
        text_append(caption, sizeof caption, "%s, ", run->recipe.solver.kind->name);
    text_append(caption, sizeof caption, "centre %.2f", volume->center - volume->tilt / 2);
    if (volume->tilt != 0)
        text_append(caption, sizeof caption, " to %.2f", volume->center + volume->tilt / 2);
    if (run->recipe.center_confidence)
        text_append(caption, sizeof caption, " (confidence %s)", run->recipe.center_confidence);
    const status result = sink_finish(&run->sink, so_far, caption);
    job_end_phase(run->job, PHASE_FINISH);
    return result;
}

void tomo_run_free(struct tomo_run *run) {
    tomo_slices_free(&run->slices);
    free(run->recipe.solver.account);
    sink_free(&run->sink);
    tomo_input_close(&run->input);
    scan_file_close(&run->file);
}
