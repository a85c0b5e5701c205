/* What a tomography job says of itself: its record, its closing summary and its report. */
#include "core/log.h"
#include "core/text.h"
#include "run/tomo_run.h"

/* Bad pixels above this share are more than a detector's usual few. */
static const double worrying_share = 0.01;

static json_t *range_json(struct range range) {
    return json_pack("[I,I]", (json_int_t)range.start, (json_int_t)range.stop);
}

json_t *tomo_describe_input(const struct scan_file *file) {
    const struct stack *projections = &file->stacks[ROLE_PROJECTION];
    return json_merged(job_describe_file(file->path),
                       json_pack("{s:s, s:o, s:[I,I,I], s:s}", "layout", file->layout, "dataset",
                                 json_from_text(projections->label), "shape",
                                 (json_int_t)file->all_projections, (json_int_t)file->scan.rows,
                                 (json_int_t)file->detector_columns, "dtype",
                                 sample_name(projections->type)));
}

json_t *tomo_describe_volume(const struct volume *volume) {
    return json_pack("{s:[I,I,I], s:s, s:s, s:I}", "shape", (json_int_t)volume->slices,
                     (json_int_t)volume->size, (json_int_t)volume->size, "dtype",
                     sample_name(volume->type), "units", volume_units(volume), "bytes",
                     (json_int_t)volume_bytes(volume));
}

json_t *tomo_describe_settings(const struct tomo_run *run) {
    const struct scan_file *file = &run->file;
    json_t *found = json_pack(
        "{s:o, s:f, s:s, s:o, s:o, s:o, s:o, s:s, s:I}", "output",
        json_from_text(run->request.path), "center", run->volume.center, "wide",
        run->method.wide ? "on" : "off", "rows", range_json(file->rows), "columns",
        range_json(file->columns), "projections", range_json(file->projections), "pixel-size",
        file->scan.pixel_size > 0 ? json_real(file->scan.pixel_size) : json_null(), "io",
        run->is_collective ? "collective" : "independent", "threads",
        (json_int_t)run->job->threads);
    json_t *resolved = json_deep_copy(run->job->settings->effective);
    json_object_update(resolved, found);
    json_object_set_new(resolved, "angles", json_from_text(file->angles_origin));
    json_object_set_new(resolved, "energy",
                        file->scan.energy > 0 ? json_real(file->scan.energy) : json_null());
    json_object_set_new(resolved, "distance",
                        file->scan.distance > 0 ? json_real(file->scan.distance) : json_null());
    json_object_set_new(resolved, "flat-series", json_integer(file->scan.flat_series));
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
    const int64_t bad = faults[PIXEL_AT_DARK] + faults[PIXEL_DEAD_FLAT] + faults[PIXEL_NOT_FINITE];
    const double share =
        (double)bad / (double)(scan->frames[ROLE_PROJECTION] * run->volume.slices * scan->columns);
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

static json_t *rates_json(const struct tomo_run *run, double seconds, double seconds_per_slice) {
    const struct volume *volume = &run->volume;
    const double *busy = run->job->busy;
    return json_pack(
        "{s:f, s:f, s:f, s:f}", "slices_per_second", (double)volume->slices / seconds,
        "compute_ms_per_slice", 1e3 * seconds_per_slice, "read_bytes_per_second",
        (double)(volume->slices * scan_row_bytes(&run->file.scan)) / fmax(1e-9, busy[STAGE_READ]),
        "write_bytes_per_second", (double)volume_bytes(volume) / fmax(1e-9, busy[STAGE_WRITE]));
}

status tomo_report(struct tomo_run *run) {
    static const char *const steps[] = {"correct", "filter", "back_project", "inverse"};
    struct job *job = run->job;
    const struct volume *volume = &run->volume;
    int64_t *faults = run->tally.faults;
    int spilled = run->is_spilled;
    double seconds_per_slice =
        job->busy[STAGE_COMPUTE] / (double)larger(1, range_length(run->slab));
    ranks_reduce(job->ranks, faults, PIXEL_FAULTS, MPI_INT64_T, MPI_SUM);
    ranks_reduce(job->ranks, run->tally.seconds, TOMO_STEPS, MPI_DOUBLE, MPI_MAX);
    ranks_reduce(job->ranks, &seconds_per_slice, 1, MPI_DOUBLE, MPI_MAX);
    ranks_reduce(job->ranks, &spilled, 1, MPI_INT, MPI_MAX);
    /* Decoding ahead of the pipeline is reading too. */
    job->busy[STAGE_READ] += run->is_staged ? job->phases[PHASE_STAGE] : 0;

    tell_faults(run, faults);
    json_t *report = job_sum_up(job);
    const double seconds = json_number_value(json_object_get(report, "seconds"));
    const char *preview = run->preview.values ? run->preview_path : NULL;
    log_info("wrote %s: %s of %lld x %lld in %s, %s, in %.2f s (%.1f slices/s)", run->request.path,
             text_counted(volume->slices, "slice").text, (long long)volume->size,
             (long long)volume->size, volume_units(volume),
             text_from_bytes(volume_bytes(volume)).text, seconds, (double)volume->slices / seconds);
    if (preview)
        log_info("preview: %s", preview);

    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"input", tomo_describe_input(&run->file)},
        {"output", json_merged(tomo_describe_volume(volume),
                               json_pack("{s:o, s:o}", "path", json_from_text(run->request.path),
                                         "preview", json_from_text(preview)))},
        {"settings", tomo_describe_settings(run)},
        {"center", json_real(volume->center)},
        {"center_search", center_search_json(run)},
        {"staging", json_string(!run->is_staged ? "none"
                                : spilled       ? "scratch"
                                                : "memory")},
        {"clamped", json_pack("{s:I, s:I, s:I}", "at_dark", (json_int_t)faults[PIXEL_AT_DARK],
                              "dead_flat", (json_int_t)faults[PIXEL_DEAD_FLAT], "not_finite",
                              (json_int_t)faults[PIXEL_NOT_FINITE])},
        {"rates", rates_json(run, seconds, seconds_per_slice)},
        {"compute_steps", named_seconds(steps, run->tally.seconds, TOMO_STEPS)}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(report, fields[i].key, fields[i].value);
    return job_save_report(job, report);
}
