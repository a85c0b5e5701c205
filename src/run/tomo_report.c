/* What a tomography job says of itself: its record, its closing summary and its report. */
#include "core/clock.h"
#include "core/log.h"
#include "core/text.h"
#include "core/version.h"
#include "run/tomo_run.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Bad pixels above this share are more than a detector's usual few. */
static const double worrying_share = 0.01;

static json_t *range_json(struct range range) {
    return json_pack("[I,I]", (json_int_t)range.start, (json_int_t)range.stop);
}

json_t *tomo_describe_input(const struct scan_file *file) {
    struct stat about = {0};
    stat(file->path, &about);
    char *absolute = realpath(file->path, NULL);
    const struct stack *projections = &file->stacks[ROLE_PROJECTION];
    json_t *input =
        json_pack("{s:o, s:I, s:I, s:s, s:o, s:[I,I,I], s:s}", "path",
                  json_from_text(absolute ? absolute : file->path), "bytes",
                  (json_int_t)about.st_size, "modified", (json_int_t)about.st_mtime, "layout",
                  file->layout, "dataset", json_from_text(projections->label), "shape",
                  (json_int_t)stack_length(projections, AXIS_FRAME), (json_int_t)file->scan.rows,
                  (json_int_t)file->detector_columns, "dtype", sample_name(projections->type));
    free(absolute);
    return input;
}

json_t *tomo_describe_volume(const struct volume *volume) {
    return json_pack("{s:[I,I,I], s:s, s:s, s:I}", "shape", (json_int_t)volume->slices,
                     (json_int_t)volume->size, (json_int_t)volume->size, "dtype",
                     sample_name(volume->type), "units", volume_units(volume), "bytes",
                     (json_int_t)volume_bytes(volume));
}

json_t *tomo_describe_settings(const struct tomo_run *run) {
    const struct scan_file *file = &run->file;
    const struct picks *frames = &file->frames[ROLE_PROJECTION];
    json_t *found = json_pack(
        "{s:o, s:f, s:s, s:o, s:o, s:o, s:o, s:s, s:I}", "output",
        json_from_text(run->request.path), "center", run->volume.center, "wide",
        run->method.wide ? "on" : "off", "rows", range_json(file->rows), "columns",
        range_json(file->columns), "projections",
        range_json((struct range){frames->start, frames->start + frames->count}), "pixel-size",
        file->scan.pixel_size > 0 ? json_real(file->scan.pixel_size) : json_null(), "io",
        run->is_collective ? "collective" : "independent", "threads", (json_int_t)run->threads);
    json_t *resolved = json_deep_copy(run->settings->effective);
    json_object_update(resolved, found);
    json_object_set_new(resolved, "angles", json_from_text(file->angles_origin));
    if (run->center_was_found)
        json_object_set_new(resolved, "center-confidence",
                            json_string(confidence_name(run->center.confidence)));
    json_decref(found);
    return resolved;
}

static json_t *named_seconds(const char *const *names, const double *seconds, int count) {
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], json_real(round(seconds[i] * 1e6) / 1e6));
    return object;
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

/* The figures of all ranks together: sums of counts, and the most of times. */
struct totals {
    struct tomo_tally tally;
    double busy[STAGE_COUNT];
    double seconds_per_slice;
    int64_t peak_memory, spilled;
    enum stage bottleneck;
    double seconds;
};

static struct totals add_up(const struct tomo_run *run) {
    struct totals totals = {.tally = run->tally, .spilled = run->is_spilled};
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    totals.peak_memory = (int64_t)usage.ru_maxrss * 1024;
    memcpy(totals.busy, run->busy, sizeof totals.busy);
    totals.seconds_per_slice =
        run->busy[STAGE_COMPUTE] / (double)larger(1, range_length(run->slab));
    ranks_reduce(run->ranks, totals.tally.faults, PIXEL_FAULTS, MPI_INT64_T, MPI_SUM);
    ranks_reduce(run->ranks, totals.tally.seconds, TOMO_STEPS, MPI_DOUBLE, MPI_MAX);
    ranks_reduce(run->ranks, totals.busy, STAGE_COUNT, MPI_DOUBLE, MPI_MAX);
    ranks_reduce(run->ranks, &totals.seconds_per_slice, 1, MPI_DOUBLE, MPI_MAX);
    ranks_reduce(run->ranks, &totals.peak_memory, 1, MPI_INT64_T, MPI_MAX);
    ranks_reduce(run->ranks, &totals.spilled, 1, MPI_INT64_T, MPI_MAX);
    /* Decoding ahead of the pipeline is reading too. */
    totals.busy[STAGE_READ] += run->is_staged ? run->phases[PHASE_STAGE] : 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (totals.busy[stage] > totals.busy[totals.bottleneck])
            totals.bottleneck = (enum stage)stage;
    totals.seconds = clock_seconds() - run->started;
    return totals;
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
                "%s (%.2g%%) clamped or filled in from neighbours: %lld at or below the dark, "
                "%lld with a flat at or below the dark, %lld not finite",
                text_counted(bad, "pixel").text, 100 * share, (long long)faults[PIXEL_AT_DARK],
                (long long)faults[PIXEL_DEAD_FLAT], (long long)faults[PIXEL_NOT_FINITE]);
    if (share > worrying_share)
        log_warning("%s", text);
    else
        log_info("%s", text);
}

static void summarise(const struct tomo_run *run, const struct totals *totals) {
    const struct volume *volume = &run->volume;
    char stages[256] = "";
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        text_append(stages, sizeof stages, "%s%s %.2f s", stage > 0 ? ", " : "",
                    stage_name((enum stage)stage), totals->busy[stage]);
    tell_faults(run, totals->tally.faults);
    log_info("busy: %s; bottleneck: %s", stages, stage_name(totals->bottleneck));
    log_info("wrote %s: %s of %lld x %lld in %s, %s, in %.2f s (%.1f slices/s)", run->request.path,
             text_counted(volume->slices, "slice").text, (long long)volume->size,
             (long long)volume->size, volume_units(volume),
             text_from_bytes(volume_bytes(volume)).text, totals->seconds,
             (double)volume->slices / totals->seconds);
    if (run->preview.values)
        log_info("preview: %s", run->preview_path);
}

static json_t *report_json(const struct tomo_run *run, const struct totals *totals,
                           json_t *roster) {
    static const char *const steps[] = {"correct", "filter", "back_project", "inverse"};
    static const char *const phases[] = {"start",  "open", "center",   "create", "stage",
                                         "device", "plan", "pipeline", "finish"};
    const char *stages[STAGE_COUNT];
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        stages[stage] = stage_name((enum stage)stage);
    const struct volume *volume = &run->volume;
    const int64_t *faults = totals->tally.faults;
    json_t *warnings = json_array();
    for (int i = 0; log_kept_warning(i); i++)
        json_array_append_new(warnings, json_from_text(log_kept_warning(i)));
    json_t *output = tomo_describe_volume(volume);
    json_object_set_new(output, "path", json_from_text(run->request.path));
    json_object_set_new(output, "preview",
                        json_from_text(run->preview.values ? run->preview_path : NULL));
    json_t *rates = json_pack("{s:f, s:f, s:f, s:f}", "slices_per_second",
                              (double)volume->slices / totals->seconds, "compute_ms_per_slice",
                              1e3 * totals->seconds_per_slice, "read_bytes_per_second",
                              (double)(volume->slices * scan_row_bytes(&run->file.scan)) /
                                  fmax(1e-9, totals->busy[STAGE_READ]),
                              "write_bytes_per_second",
                              (double)volume_bytes(volume) / fmax(1e-9, totals->busy[STAGE_WRITE]));
    json_t *clamped_pixels = json_pack(
        "{s:I, s:I, s:I}", "at_dark", (json_int_t)faults[PIXEL_AT_DARK], "dead_flat",
        (json_int_t)faults[PIXEL_DEAD_FLAT], "not_finite", (json_int_t)faults[PIXEL_NOT_FINITE]);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {{"version", json_string(RECON_MPI_VERSION)},
                  {"command", json_from_text(run->settings->command)},
                  {"input", tomo_describe_input(&run->file)},
                  {"output", output},
                  {"settings", tomo_describe_settings(run)},
                  {"center", json_real(volume->center)},
                  {"center_search", center_search_json(run)},
                  {"backend", json_string(run->context->device->is_gpu ? "gpu" : "cpu")},
                  {"ranks", json_integer(run->ranks->size)},
                  {"devices", json_incref(roster)},
                  {"staging", json_string(!run->is_staged   ? "none"
                                          : totals->spilled ? "scratch"
                                                            : "memory")},
                  {"clamped", clamped_pixels},
                  {"seconds", json_real(totals->seconds)},
                  {"rates", rates},
                  {"stages", named_seconds(stages, totals->busy, STAGE_COUNT)},
                  {"bottleneck", json_string(stage_name(totals->bottleneck))},
                  {"compute_steps", named_seconds(steps, totals->tally.seconds, TOMO_STEPS)},
                  {"phases", named_seconds(phases, run->phases, PHASE_COUNT)},
                  {"peak_memory_bytes", json_integer(totals->peak_memory)},
                  {"warnings", warnings}};
    json_t *report = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(report, fields[i].key, fields[i].value);
    return report;
}

status tomo_report(struct tomo_run *run, json_t *roster) {
    const struct totals totals = add_up(run);
    status result = STATUS_OK;
    if (run->ranks->rank == 0) {
        summarise(run, &totals);
        json_t *report = run->settings->report ? report_json(run, &totals, roster) : NULL;
        if (report && json_save(report, run->settings->report))
            result =
                fail_run("the volume is complete, but there is no report: %s", status_message());
        json_decref(report);
    }
    return ranks_agree(run->ranks, result);
}
