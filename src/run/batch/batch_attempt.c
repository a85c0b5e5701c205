#include "run/batch/batch_attempt.h"

#include "core/clock.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/volume/check/output_survey.h"
#include "io/volume/record.h"
#include "run/batch/batch_crash.h"
#include "run/batch/batch_done.h"
#include "run/batch/batch_owner.h"
#include "run/batch/batch_trial.h"
#include "run/option_record.h"
#include "run/reconstruct.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

struct attempt {
    const struct batch_plan *plan;
    const struct batch_scan *scan;
    struct scan_arguments own;
    struct job job;
    struct crash_note note;
    struct summary_entry entry; /* on the first rank */
    bool was_done;
};

/* On the first rank: fails if the scan has crashed, or would. */
static status check_safety(const struct attempt *attempt) {
    const status result = batch_crash_check(&attempt->note);
    if (result)
        return result;
    unlink(attempt->note.path);
    return batch_probe_scan(attempt->plan->guard, attempt->scan);
}

/* On the first rank. */
static status prepare_output(struct observer *observer, struct attempt *attempt) {
    status result = batch_check_output(observer, &attempt->own, attempt->scan, &attempt->entry,
                                       &attempt->was_done);
    if (result || attempt->was_done)
        return result;
    char *whole = path_absolute(attempt->scan->output);
    char *folder = whole ? path_folder(whole) : NULL;
    result = folder ? folder_make(folder) : fail_memory("a path");
    free(folder);
    free(whole);
    /* The job itself is told to overwrite, and so would not ask. */
    if (result)
        return result;
    return job_check_report(&attempt->job);
}

/* Collective. */
static status run_unless_done(struct attempt *attempt, const struct job *batch_job) {
    const struct ranks *group = attempt->job.ranks;
    status result = batch_arguments(batch_job->observer, attempt->plan->arguments, attempt->scan,
                                    &attempt->own);
    if (!result && group->rank == 0)
        result = prepare_output(batch_job->observer, attempt);
    result = ranks_agree(group, result);
    ranks_broadcast(group, &attempt->was_done, sizeof attempt->was_done);
    if (result || attempt->was_done)
        return result;
    struct settings *settings = &attempt->own.arguments.settings;
    /* Whatever is there now has been found fit to replace. */
    settings->output.overwrite = true;
    if (settings->resources.threads == 0)
        settings->resources.threads = batch_job->threads;
    if (settings->resources.memory == 0)
        settings->resources.memory = budget_host_left(&batch_job->budget);
    return command_reconstruct(&attempt->job, &attempt->own.arguments, attempt->scan->input);
}

/* Collective. */
static enum scan_outcome run_guarded(struct attempt *attempt, const struct job *batch_job) {
    const struct batch_guard *guard = attempt->plan->guard;
    const struct ranks *group = attempt->job.ranks;
    struct crash_note *note = &attempt->note;
    status result = batch_crash_describe(batch_job->settings, attempt->scan, note);
    if (!result && group->rank == 0)
        result = check_safety(attempt);
    result = ranks_agree(group, result);
    if (!result) {
        guard->watch(note->path, note->key, note->message);
        result = run_unless_done(attempt, batch_job);
        guard->end_watch();
    }
    if (result)
        return result == STATUS_STOPPED ? SCAN_STOPPED : SCAN_FAILED;
    return attempt->was_done ? SCAN_SKIPPED : SCAN_DONE;
}

static void renew_entry(const struct job *job, struct summary_entry *entry) {
    summary_entry_clear(entry);
    *entry = summary_entry_from_report(job->report);
    entry->asked = option_record_write(&job->settings->record.asked);
    entry->mark = output_survey_mark(job->settings->output.path);
    if (output_is_mrc_map(job->settings->output.path))
        json_merged(entry->input, inputs_fingerprint(&job->inputs));
}

static bool needs_picture(const struct attempt *attempt) {
    /* An entry with no time was not written by the scan's own run. */
    if (attempt->was_done)
        return attempt->job.settings->reporting.preview && isnan(attempt->entry.seconds);
    /* A job that finds a user's picture under the preview's name makes none. */
    return attempt->entry.made_preview;
}

/* Leaves the scan's warnings as the status message. */
static void note_success(struct attempt *attempt) {
    struct summary_entry *entry = &attempt->entry;
    entry->state = ENTRY_DONE;
    entry->place = batch_names_of_input(attempt->scan->input).place;
    entry->route = batch_route(attempt->scan);
    entry->cells = batch_scan_hash_cells(attempt->scan);
    char *preview = needs_picture(attempt) ? job_preview_path(attempt->scan->output) : NULL;
    if (preview)
        summary_entry_add_picture(entry, preview);
    free(preview);
    char message[STATUS_MESSAGE_SIZE] = "";
    for (int64_t i = 0; i < entry->warnings.count; i++)
        text_append(message, sizeof message, "%s%s", i > 0 ? " | " : "", entry->warnings.names[i]);
    if (!*message && *entry->confidence && strcmp(entry->confidence, "high") != 0)
        text_append(message, sizeof message, "the centre is uncertain");
    status_set_message("%s", message);
}

static status save_entry(struct attempt *attempt, enum scan_outcome outcome) {
    const struct settings *batch = &attempt->plan->arguments->settings;
    struct summary_entry *entry = &attempt->entry;
    if (outcome == SCAN_DONE)
        renew_entry(&attempt->job, entry);
    if (outcome == SCAN_DONE || outcome == SCAN_SKIPPED)
        note_success(attempt);
    else
        entry->state = outcome == SCAN_FAILED ? ENTRY_FAILED : ENTRY_PENDING;
    entry->request = batch_scan_request(attempt->scan, option_record_hash(0, &batch->record));
    free(entry->message);
    entry->message = strdup(status_message());
    return summary_entry_save(batch->output.path, attempt->scan->output, entry);
}

struct scan_result batch_attempt_scan(const struct batch_plan *plan, const struct job *batch_job,
                                      const struct ranks *group, const struct batch_scan *scan) {
    assert(scan->input && scan->output);
    struct attempt attempt = {.plan = plan, .scan = scan};
    attempt.job = job_begin(batch_job->observer, group, batch_job->context,
                            &attempt.own.arguments.settings, clock_seconds());
    if (group->rank == 0)
        attempt.entry = summary_entry_load(batch_job->settings->output.path, scan->output);
    log_forget_warnings(batch_job->observer);
    if (scan->doubt)
        log_warning(batch_job->observer, "%s", scan->doubt);
    enum scan_outcome outcome = run_guarded(&attempt, batch_job);
    if (group->rank == 0 && save_entry(&attempt, outcome) && outcome != SCAN_STOPPED)
        outcome = SCAN_FAILED;
    const struct scan_result result = {.outcome = outcome,
                                       .is_by_earlier_version =
                                           outcome == SCAN_SKIPPED &&
                                           batch_made_by_earlier_version(&attempt.entry)};
    summary_entry_clear(&attempt.entry);
    batch_crash_free(&attempt.note);
    job_free(&attempt.job);
    arguments_free(&attempt.own.arguments);
    return result;
}
