/* One scan of a batch: its arguments, whether it is done already, its run and its entry. */
#include "cli/batch.h"
#include "core/clock.h"
#include "core/log.h"
#include "core/text.h"
#include "io/summary.h"

#include <stdlib.h>
#include <unistd.h>

status batch_arguments(const struct arguments *batch, const json_t *scan, unsigned *kind,
                       struct arguments *own) {
    status result = arguments_parse(FOR_RECONSTRUCT, 0, NULL, 0, own);
    json_t *cells = json_object_get(scan, "cells");
    own->settings.command = batch->settings.command;
    for (void *cell = json_object_iter(cells); cell && !result;
         cell = json_object_iter_next(cells, cell))
        result = arguments_set(own, option_find(json_object_iter_key(cell), FOR_RECONSTRUCT),
                               json_string_value(json_object_iter_value(cell)));
    if (!result)
        result = config_apply(own);
    *kind = command_kind_of(own->settings.scanner ? &own->settings : &batch->settings,
                            json_text_at(scan, "input"));
    if (!result)
        result = command_narrow(own, *kind);
    if (result && *json_text_at(scan, "origin"))
        return fail_as(result, "%s: %s", json_text_at(scan, "origin"), status_message());
    for (const struct option *option = options; option < options + option_count && !result;
         option++) {
        const json_t *value =
            option->name ? json_object_get(batch->settings.asked, option->name) : NULL;
        if (value && (option->commands & *kind) &&
            !json_object_get(own->settings.asked, option->name) &&
            strcmp(option->name, "output") != 0 && strcmp(option->name, "report") != 0)
            result = arguments_set(own, option, arguments_recorded_text(value));
    }
    own->settings.output.path = json_text_at(scan, "output");
    return result;
}

/* The first option in which the output's settings differ from these; NULL if there is none. */
static const char *changed_option(const struct arguments *own, unsigned kind, json_t *asked) {
    struct arguments earlier;
    const char *changed = NULL;
    arguments_parse(kind, 0, NULL, 0, &earlier);
    for (const struct option *option = options; option < options + option_count && !changed;
         option++) {
        if (!(option->commands & kind) || !(option->shapes_result || option->locates))
            continue;
        const json_t *value = json_object_get(asked, option->name);
        if (value)
            arguments_set(&earlier, option, arguments_recorded_text(value));
        const json_t *before = json_object_get(earlier.settings.shaping, option->name);
        const json_t *now = json_object_get(own->settings.shaping, option->name);
        changed = (before || now) && !json_equal(before, now) ? option->name : NULL;
    }
    arguments_free(&earlier);
    return changed;
}

static status compare(const struct arguments *own, unsigned kind, const json_t *scan,
                      const json_t *record) {
    const char *output = own->settings.output.path;
    if (!json_object_get(record, "asked"))
        return fail_input("%s is there, with no record of how it was made", output);
    const char *option = changed_option(own, kind, json_object_get(record, "asked"));
    if (option)
        return fail_input("%s was made with other settings: --%s has changed", output, option);
    return inputs_compare(json_text_at(scan, "input"), json_object_get(record, "input"))
               ? fail_input("%s %s", output, status_message())
               : STATUS_OK;
}

/* A TIFF's record is replaced just before the volume is, so it may be that of the partial file. */
static bool may_await_rename(const char *output) {
    char *partial = claim_partial_path(output);
    const bool awaits = record_is_beside(output) && partial && access(partial, F_OK) == 0;
    free(partial);
    return awaits;
}

status batch_check_output(const struct arguments *own, unsigned kind, const json_t *scan,
                          json_t *entry, bool *is_done) {
    const char *output = own->settings.output.path;
    *is_done = false;
    if (access(output, F_OK) != 0) {
        json_object_clear(entry);
        return STATUS_OK;
    }
    json_t *record = NULL;
    record_read(output, &record);
    /* An MRC file has no record but the entry. */
    const bool is_current =
        !compare(own, kind, scan, record || !text_ends_with(output, ".mrc") ? record : entry);
    *is_done = is_current && !may_await_rename(output);
    const json_t *resolved = json_object_get(record, "resolved");
    if (*is_done && resolved)
        json_merged(entry, json_pack("{s:O*, s:O*}", "center", json_object_get(resolved, "center"),
                                     "confidence", json_object_get(resolved, "center-confidence")));
    json_decref(record);
    return is_current || own->settings.output.overwrite
               ? STATUS_OK
               : fail_input("%s; --overwrite redoes it", status_message());
}

static json_t *entry_from(const struct job *job) {
    json_t *report = job->report;
    json_t *input = json_deep_copy(json_object_get(report, "input"));
    if (text_ends_with(job->settings->output.path, ".mrc"))
        json_merged(input, inputs_fingerprint(&job->inputs));
    return json_pack("{s:O*, s:O*, s:O*, s:O*, s:O*, s:O*, s:O, s:o*}", "seconds",
                     json_object_get(report, "seconds"), "center",
                     json_object_get(report, "center"), "confidence",
                     json_object_get(json_object_get(report, "center_search"), "confidence"),
                     "resolution", json_object_get(report, "resolution"), "warnings",
                     json_object_get(report, "warnings"), "peak_memory_bytes",
                     json_object_get(report, "peak_memory_bytes"), "asked", job->settings->asked,
                     "input", input);
}

/* Sets the entry's status and message, and the status message. */
static void conclude(json_t *entry, enum scan_outcome outcome, const struct settings *settings) {
    static const char *const states[] = {"done", "done", "failed", "pending"};
    const json_t *warnings = json_object_get(entry, "warnings");
    const char *confidence = json_text_at(entry, "confidence");
    char message[STATUS_MESSAGE_SIZE] = "";
    if (outcome >= SCAN_FAILED)
        text_append(message, sizeof message, "%s", status_message());
    for (size_t i = 0; i < json_array_size(warnings) && outcome < SCAN_FAILED; i++)
        if (json_is_string(json_array_get(warnings, i)))
            text_append(message, sizeof message, "%s%s", i > 0 ? " | " : "",
                        json_string_value(json_array_get(warnings, i)));
    if (!*message && *confidence && strcmp(confidence, "high") != 0)
        text_append(message, sizeof message, "the centre is uncertain");
    json_merged(entry, json_pack("{s:s, s:o}", "status", states[outcome], "message",
                                 json_from_text(message)));
    char *preview = outcome < SCAN_FAILED && settings->preview && !json_object_get(entry, "picture")
                        ? job_preview_path(settings->output.path)
                        : NULL;
    if (preview)
        summary_add_picture(entry, preview);
    free(preview);
    status_set_message("%s", message);
}

/* On the group's first rank. */
static status prepare(const struct arguments *own, unsigned kind, const json_t *scan, json_t *entry,
                      bool *is_done) {
    char *whole = path_absolute(own->settings.output.path);
    char *folder = whole ? path_folder(whole) : NULL;
    status result =
        folder ? batch_check_output(own, kind, scan, entry, is_done) : fail_memory("a path");
    if (!result && !*is_done)
        result = folder_make(folder);
    free(folder);
    free(whole);
    return result;
}

enum scan_outcome batch_run_scan(const struct job *batch_job, const struct ranks *group,
                                 const struct arguments *batch, const json_t *scan) {
    const char *folder = batch->settings.output.path;
    const char *output = json_text_at(scan, "output");
    struct arguments own = {0};
    struct job job = job_begin(group, batch_job->context, &own.settings, clock_seconds());
    json_t *entry = group->rank == 0 ? summary_load_entry(folder, output) : json_object();
    unsigned kind = 0;
    bool is_done = false;
    log_forget_warnings();
    status result = ranks_agree(group, group->rank == 0 ? batch_probe(scan) : STATUS_OK);
    if (!result)
        result = batch_arguments(batch, scan, &kind, &own);
    if (!result && group->rank == 0)
        result = prepare(&own, kind, scan, entry, &is_done);
    result = ranks_agree(group, result);
    ranks_broadcast(group, &is_done, sizeof is_done);
    if (!result && !is_done) {
        /* What may be there now is only the lesser files of an output that was never finished. */
        own.settings.output.overwrite = true;
        own.settings.threads = own.settings.threads > 0 ? own.settings.threads : batch_job->threads;
        own.settings.memory = own.settings.memory > 0 ? own.settings.memory : batch_job->memory;
        result = command_reconstruct(&job, &own, json_text_at(scan, "input"));
    }
    enum scan_outcome outcome = is_done                    ? SCAN_SKIPPED
                                : !result                  ? SCAN_DONE
                                : result == STATUS_STOPPED ? SCAN_STOPPED
                                                           : SCAN_FAILED;
    if (group->rank == 0) {
        /* Until then the entry is that of the output that is there. */
        if (outcome == SCAN_DONE) {
            json_object_clear(entry);
            json_merged(entry, entry_from(&job));
        }
        json_object_set(entry, "request", json_object_get(scan, "request"));
        conclude(entry, outcome, &own.settings);
        if (summary_save_entry(folder, output, entry) && outcome != SCAN_STOPPED)
            outcome = SCAN_FAILED;
    }
    json_decref(entry);
    job_free(&job);
    arguments_free(&own);
    return outcome;
}
