#include "run/tomo/tomo_report.h"

#include "core/observer.h"
#include "core/text.h"
#include "run/check/hardening_search.h"
#include "run/engine/job_report.h"
#include "run/tomo/geometry_summary.h"
#include "run/tomo/solver_report.h"

static json_t *range_json(struct range range) {
    return json_pack("[I,I]", (json_int_t)range.start, (json_int_t)range.stop);
}

json_t *tomo_describe_input(const struct scan_file *file) {
    const struct stack *projections = &file->stacks[ROLE_PROJECTION];
    return json_merged(inputs_describe_file(file->path),
                       json_pack("{s:s, s:o, s:[I,I,I], s:s}", "layout", file->layout, "dataset",
                                 json_from_text(projections->label), "shape",
                                 (json_int_t)file->all_projections, (json_int_t)file->scan.rows,
                                 (json_int_t)file->detector_columns, "dtype",
                                 sample_name(projections->type)));
}

static json_t *if_any(const char *text) {
    return text ? json_string(text) : NULL;
}

/* Where the stored voxels lie in the whole grid. Lengths are in voxels' widths. */
static json_t *grid_json(const struct tomo_recipe *recipe, const struct range crop[2]) {
    const struct voxel_grid *grid = &recipe->grid;
    return json_pack("{s:[I,I,I], s:[I,I,I], s:f, s:f}", "shape", (json_int_t)grid->slices,
                     (json_int_t)grid->rows, (json_int_t)grid->columns, "start",
                     (json_int_t)recipe->slices.start, (json_int_t)crop[0].start,
                     (json_int_t)crop[1].start, "thickness", grid->thickness / grid->width,
                     "first_height", grid->first_height / grid->width);
}

json_t *tomo_describe_settings(const struct scan_file *file, const struct tomo_recipe *recipe,
                               const struct sink *sink) {
    const struct scan *scan = &file->scan;
    const int64_t first_row = recipe->rows.start * recipe->steps.row_bin;
    const struct solver_plan *solver = &recipe->solver;
    const struct json_field fields[] = {
        {"center", json_real(recipe->volume.center)},
        {"center-confidence", if_any(recipe->center_confidence)},
        {"check-verdict", if_any(recipe->verdict)},
        {"row", recipe->volume.trials && recipe->grid_is_level ? json_integer(first_row) : NULL},
        {"slice", recipe->volume.trials ? json_integer(recipe->slices.start) : NULL},
        {"algorithm", if_any(recipe->method->algorithm)},
        {"positive", solver->kind ? json_boolean(solver->settings.positive) : NULL},
        {"beam-hardening", json_string(hardening_as_option(recipe->steps.hardening).text)},
        {"wide", json_string(recipe->is_wide ? "on" : "off")},
        {"rows", range_json(file->rows)},
        {"columns", range_json(file->columns)},
        {"projections", range_json(file->projections)},
        {"times", file->time_length > 0 ? range_json(file->times) : json_null()},
        {"angles", json_from_text(file->angles_origin)},
        {"pixel-size", positive_or_null(scan->pixel_size)},
        {"pixel-aspect", json_real(scan_pixel_aspect(scan))},
        {"input-kind", json_string(input_kind_name(scan->kind))},
        {"flip", json_string(flip_name(file->flip))},
        {"flat-exposure", json_real(scan->flat_exposure > 0 ? scan->flat_exposure : 1)},
        {"white-level", file->has_level[ROLE_FLAT] ? json_real(file->levels[ROLE_FLAT]) : NULL},
        {"dark-level", file->has_level[ROLE_DARK] ? json_real(file->levels[ROLE_DARK]) : NULL},
        {"energy", positive_or_null(scan->energy)},
        {"distance", positive_or_null(scan->distance)},
        {"source-axis", positive_or_null(scan->source_axis)},
        {"source-detector", positive_or_null(scan->source_detector)},
        {"geometry", geometry_as_json(file, recipe->volume.center)},
        {"grid", grid_json(recipe, sink->job->settings->volume.crop)},
        {"flat-series", json_integer(scan->flat_series)}};
    return json_with(sink_describe_settings(sink), fields, COUNT_OF(fields));
}

static json_t *solver_as_json(const struct solver_account *account,
                              struct solver_settings settings) {
    const struct solver_totals *totals = &account->totals;
    json_t *residuals = json_array();
    for (int i = 0; i < (int)totals->iterations; i++)
        json_array_append_new(residuals, json_real(solver_totals_residual(totals, i)));
    return json_pack("{s:s, s:i, s:b, s:b, s:f, s:f, s:o, s:o}", "algorithm", account->kind->name,
                     "iterations", (int)totals->iterations, "converged", totals->unconverged == 0,
                     "positive", settings.positive, "seconds_per_iteration",
                     totals->seconds_per_iteration, "noise", totals->noise, "weight",
                     account->kind->weight ? json_real(totals->weight) : json_null(), "residuals",
                     residuals);
}

static json_t *solver_json(const struct solver_plan *plan) {
    return plan->kind ? solver_as_json(plan->account, plan->settings) : NULL;
}

static json_t *center_search_json(const struct axis_findings *axis) {
    const struct center_estimate *center = &axis->estimate;
    if (!axis->was_found)
        return json_null();
    return json_pack(
        "{s:s, s:o, s:f, s:f, s:o}", "confidence", confidence_name(center->confidence),
        "uncertainty",
        center->confidence == CONFIDENCE_NONE ? json_null() : json_real(center->uncertainty),
        "match", center->match, "tilt", center->tilt, "doubt", json_from_text(center->doubt));
}

/* Collective. */
static const char *staging_name(const struct ranks *ranks, const struct tomo_input *input) {
    int spilled = input->is_spilled;
    ranks_reduce(ranks, &spilled, 1, SAMPLE_INT32, REDUCE_MAX);
    if (!input->is_staged)
        return "none";
    return spilled ? "scratch" : "memory";
}

json_t *tomo_report(const struct tomo_input *input, const struct axis_findings *axis,
                    const struct tomo_recipe *recipe, struct tally tally, struct sink *sink) {
    struct job *job = sink->job;
    const struct scan *scan = &input->file->scan;
    const int64_t row_bin = recipe->steps.row_bin;
    const int64_t pixels = tomo_used_pixels(scan, recipe);
    /* Decoding ahead of the pipeline is reading too. */
    if (input->is_staged)
        job->busy[STAGE_READ] += job->phases[PHASE_STAGE];
    const char *staging = staging_name(job->ranks, input);
    json_t *steps = tally_sum_steps(job, &tally);
    json_t *clamped = tally_sum_faults(job, &tally, pixels, recipe->steps.weighs);
    const int64_t zingers = tally.counts[COUNT_ZINGER];
    if (recipe->steps.zinger_window > 0)
        log_info(job->observer, "%s removed", text_counted(zingers, "zinger").text);
    json_t *report =
        sink_report(sink, scan_row_bytes(scan) * row_bin / larger(1, recipe->volume.times));
    const struct json_field fields[] = {
        {"center", json_real(recipe->volume.center)},
        {"geometry", geometry_as_json(input->file, recipe->volume.center)},
        {"center_search", center_search_json(axis)},
        {"solver", solver_json(&recipe->solver)},
        {"staging", json_string(staging)},
        {"clamped", clamped},
        {"zingers", json_integer(zingers)},
        {"compute_steps", steps}};
    return json_with(report, fields, COUNT_OF(fields));
}
