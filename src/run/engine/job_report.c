#include "run/engine/job_report.h"

#include "core/clock.h"
#include "core/observer.h"
#include "core/text.h"
#include "core/version.h"
#include "run/option_record.h"

#include <stdlib.h>
#include <sys/resource.h>

struct record job_make_record(const struct job *job, json_t *resolved, json_t *input) {
    json_t *asked = option_record_write(&job->settings->record.asked);
    json_t *command = json_from_text(job->settings->record.command);
    json_merged(input, inputs_fingerprint(&job->inputs));
    const struct record record = {
        .version = RECON_MPI_VERSION,
        .command = json_is_string(command) ? strdup(json_string_value(command)) : NULL,
        .asked = json_to_text(asked),
        .resolved = json_to_text(resolved),
        .input = json_to_text(input)};
    json_decref(command);
    json_decref(asked);
    json_decref(resolved);
    json_decref(input);
    return record;
}

void job_free_record(struct record *record) {
    const char *const texts[] = {record->command, record->asked, record->resolved, record->input};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free((char *)texts[i]);
    *record = (struct record){0};
}

json_t *positive_or_null(double value) {
    return value > 0 ? json_real(value) : json_null();
}

json_t *named_seconds(const char *const *names, const double *seconds, int count) {
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], json_real(round(seconds[i] * 1e6) / 1e6));
    return object;
}

enum stage job_bottleneck(const struct job *job) {
    int busiest = 0;
    for (int stage = 1; stage < STAGE_COUNT; stage++)
        if (job->busy[stage] > job->busy[busiest])
            busiest = stage;
    return (enum stage)busiest;
}

json_t *job_sum_up(struct job *job) {
    static const char *const phases[] = {"start",  "open",  "center", "create",   "stage",
                                         "device", "solve", "plan",   "pipeline", "finish"};
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    int64_t peak_memory = (int64_t)usage.ru_maxrss * 1024;
    ranks_reduce(job->ranks, &peak_memory, 1, SAMPLE_INT64, REDUCE_MAX);
    ranks_reduce(job->ranks, job->busy, STAGE_COUNT, SAMPLE_FLOAT64, REDUCE_MAX);

    const char *stages[STAGE_COUNT];
    char line[256] = "";
    const enum stage bottleneck = job_bottleneck(job);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        stages[stage] = stage_name((enum stage)stage);
        text_append(line, sizeof line, "%s%s %.2f s", stage > 0 ? ", " : "", stages[stage],
                    job->busy[stage]);
    }
    log_info(job->observer, "busy: %s; bottleneck: %s", line, stages[bottleneck]);
    job->seconds = clock_seconds() - job->started;
    const struct device *device = job->context->device;
    return json_pack("{s:s, s:o, s:s, s:i, s:O?, s:f, s:o, s:s, s:o, s:I}", "version",
                     RECON_MPI_VERSION, "command", json_from_text(job->settings->record.command),
                     "backend", device ? device->backend->name : "cpu", "ranks", job->ranks->size,
                     "devices", job->roster, "seconds", job->seconds, "stages",
                     named_seconds(stages, job->busy, STAGE_COUNT), "bottleneck",
                     stages[bottleneck], "phases", named_seconds(phases, job->phases, PHASE_COUNT),
                     "peak_memory_bytes", (json_int_t)peak_memory);
}

status job_save_report(struct job *job, json_t *report) {
    json_t *warnings = json_array();
    for (int i = 0; log_kept_warning(job->observer, i); i++)
        json_array_append_new(warnings, json_from_text(log_kept_warning(job->observer, i)));
    json_object_set_new(report, "warnings", warnings);
    job->report = report;
    const bool is_lost = job->ranks->rank == 0 && job->settings->reporting.report &&
                         json_save(report, job->settings->reporting.report);
    return ranks_agree(
        job->ranks,
        is_lost ? fail_run("the output is complete, but there is no report: %s", status_message())
                : STATUS_OK);
}

json_t *tally_sum_steps(const struct job *job, const struct tally *tally) {
    static const char *const steps[] = {"correct", "filter",  "back_project",
                                        "inverse", "prepare", "rings"};
    double seconds[COUNT_OF(steps)] = {[TOMO_STEPS] = tally->prepare_seconds,
                                       [TOMO_STEPS + 1] = tally->rings_seconds};
    memcpy(seconds, tally->method.seconds, sizeof tally->method.seconds);
    ranks_reduce(job->ranks, seconds, COUNT_OF(seconds), SAMPLE_FLOAT64, REDUCE_MAX);
    return named_seconds(steps, seconds, COUNT_OF(seconds));
}

json_t *tally_sum_faults(const struct job *job, struct tally *tally, int64_t pixels,
                         bool are_left_out) {
    tally_tell_faults(job, tally, pixels, are_left_out);
    const int64_t *counts = tally->counts;
    return json_pack("{s:I, s:I, s:I}", "at_dark", (json_int_t)counts[PIXEL_AT_DARK], "dead_flat",
                     (json_int_t)counts[PIXEL_DEAD_FLAT], "not_finite",
                     (json_int_t)counts[PIXEL_NOT_FINITE]);
}
