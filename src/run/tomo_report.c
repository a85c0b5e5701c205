/* What a tomography job says of itself: its record, its closing summary and its report. */
#include "core/log.h"
#include "core/text.h"
#include "run/tomo_run.h"

/* Bad pixels above this share are more than a detector's usual few. */
static const double worrying_share = 0.01;

static json_t *range_json(struct range range) {
    return json_pack("[I,I]", (json_int_t)range.start, (json_int_t)range.stop);
}

json_t *tomo_describe_input(const void *self) {
    const struct scan_file *file = &((const struct tomo_run *)self)->file;
    const struct stack *projections = &file->stacks[ROLE_PROJECTION];
    return json_merged(job_describe_file(file->path),
                       json_pack("{s:s, s:o, s:[I,I,I], s:s}", "layout", file->layout, "dataset",
                                 json_from_text(projections->label), "shape",
                                 (json_int_t)file->all_projections, (json_int_t)file->scan.rows,
                                 (json_int_t)file->detector_columns, "dtype",
                                 sample_name(projections->type)));
}

json_t *tomo_describe_settings(const void *self) {
    const struct tomo_run *run = self;
    const struct scan_file *file = &run->file;
    const struct volume_output *output = &run->sink.output;
    json_t *found = json_pack(
        "{s:o, s:f, s:s, s:o, s:o, s:o, s:o, s:s, s:I}", "output",
        json_from_text(output->request.path), "center", run->recipe.volume.center, "wide",
        run->recipe.method.wide ? "on" : "off", "rows", range_json(file->rows), "columns",
        range_json(file->columns), "projections", range_json(file->projections), "pixel-size",
        file->scan.pixel_size > 0 ? json_real(file->scan.pixel_size) : json_null(), "io",
        output->places.is_collective ? "collective" : "independent", "threads",
        (json_int_t)run->job->threads);
    json_t *resolved = json_deep_copy(run->job->settings->effective);
    json_object_update(resolved, found);
    json_object_set_new(resolved, "angles", json_from_text(file->angles_origin));
    json_object_set_new(resolved, "energy",
                        file->scan.energy > 0 ? json_real(file->scan.energy) : json_null());
    json_object_set_new(resolved, "distance",
                        file->scan.distance > 0 ? json_real(file->scan.distance) : json_null());
    json_object_set_new(resolved, "flat-series", json_integer(file->scan.flat_series));
    json_object_set_new(resolved, "times",
                        file->time_length > 0 ? range_json(file->times) : json_null());
    if (volume_top_level(output->volume.type) > 0)
        json_object_set_new(resolved, "range", json_from_reals(output->volume.range, 2));
    if (run->is_sweep)
        json_object_set_new(resolved, "row",
                            json_integer(run->recipe.first_row * run->recipe.steps.row_bin));
    if (run->center_was_found)
        json_object_set_new(resolved, "center-confidence",
                            json_string(confidence_name(run->center.confidence)));
    json_decref(found);
    return resolved;
}

static json_t *center_search_json(const struct tomo_run *run) {
    const struct center_estimate *center = &run->center;
    if (!run->center_was_found)
        return json_null();
    return json_pack(
        "{s:s, s:o, s:f, s:f, s:o}", "confidence", confidence_name(center->confidence),
        "uncertainty",
        center->confidence == CONFIDENCE_NONE ? json_null() : json_real(center->uncertainty),
        "match", center->match, "tilt", center->tilt, "doubt", json_from_text(center->doubt));
}

static void tell_faults(const struct tomo_run *run, const int64_t *faults) {
    const struct scan *scan = &run->file.scan;
    const int64_t rows =
        (run->is_sweep ? 1 : run->recipe.volume.slices) * run->recipe.steps.row_bin;
    const int64_t bad = faults[PIXEL_AT_DARK] + faults[PIXEL_DEAD_FLAT] + faults[PIXEL_NOT_FINITE];
    const double share =
        (double)bad / (double)(scan->frames[ROLE_PROJECTION] * rows * scan->columns);
    if (bad == 0)
        return;
    char text[512] = "";
    text_append(text, sizeof text,
                "%s (%.3g%%) clamped or filled in from neighbours: %lld at or below the dark, "
                "%lld with a flat at or below the dark, %lld not finite",
                text_counted(bad, "pixel").text, 100 * share, (long long)faults[PIXEL_AT_DARK],
                (long long)faults[PIXEL_DEAD_FLAT], (long long)faults[PIXEL_NOT_FINITE]);
    if (share > worrying_share)
        log_warning("%s", text);
    else
        log_info("%s", text);
}

status tomo_report(struct tomo_run *run) {
    static const char *const steps[] = {"correct", "filter",  "back_project",
                                        "inverse", "prepare", "rings"};
    struct job *job = run->job;
    const struct tomo_recipe *recipe = &run->recipe;
    int64_t *counts = run->counts;
    int spilled = run->is_spilled;
    double seconds[TOMO_STEPS + 2] = {[TOMO_STEPS] = run->prepare_seconds, run->rings_seconds};
    memcpy(seconds, run->tally.seconds, sizeof run->tally.seconds);
    for (int fault = 0; fault < PIXEL_FAULTS; fault++)
        counts[fault] += run->tally.faults[fault];
    ranks_reduce(job->ranks, counts, COUNTERS, MPI_INT64_T, run->is_sweep ? MPI_MAX : MPI_SUM);
    ranks_reduce(job->ranks, seconds, COUNT_OF(seconds), MPI_DOUBLE, MPI_MAX);
    ranks_reduce(job->ranks, &spilled, 1, MPI_INT, MPI_MAX);
    /* Decoding ahead of the pipeline is reading too. */
    job->busy[STAGE_READ] += run->is_staged ? job->phases[PHASE_STAGE] : 0;

    tell_faults(run, counts);
    if (recipe->steps.zinger_window > 0)
        log_info("%s removed", text_counted(counts[COUNT_ZINGER], "zinger").text);
    json_t *report =
        sink_report(&run->sink, scan_row_bytes(&run->file.scan) * recipe->steps.row_bin /
                                    larger(1, recipe->volume.times));
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"center", json_real(recipe->volume.center)},
        {"center_search", center_search_json(run)},
        {"sharpest", run->is_sweep ? json_real(run->sharpest) : json_null()},
        {"staging", json_string(!run->is_staged ? "none"
                                : spilled       ? "scratch"
                                                : "memory")},
        {"clamped", json_pack("{s:I, s:I, s:I}", "at_dark", (json_int_t)counts[PIXEL_AT_DARK],
                              "dead_flat", (json_int_t)counts[PIXEL_DEAD_FLAT], "not_finite",
                              (json_int_t)counts[PIXEL_NOT_FINITE])},
        {"zingers", json_integer(counts[COUNT_ZINGER])},
        {"compute_steps", named_seconds(steps, seconds, COUNT_OF(seconds))}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(report, fields[i].key, fields[i].value);
    return job_save_report(job, report);
}
