#include "run/batch/batch.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/report/summary.h"
#include "mpi/tickets.h"
#include "run/batch/batch_attempt.h"
#include "run/batch/batch_done.h"
#include "run/batch/batch_dry_run.h"
#include "run/batch/batch_list.h"
#include "run/engine/roster.h"
#include "run/option_record.h"

#include <stdlib.h>

/* Seconds between summaries while the batch runs; more if writing one takes long. */
static const double summary_interval = 10;

struct batch {
    struct job *job;
    struct batch_plan plan;
    int64_t own_count;        /* this shard's scans */
    struct summary_rows rows; /* on rank 0 */
    int64_t outcomes[SCAN_OUTCOMES];
    int64_t by_earlier_version; /* of the outputs that were found done */
};

static void log_outcome(const struct batch *batch, int64_t number, enum scan_outcome outcome,
                        double seconds) {
    static const char *const words[] = {[SCAN_DONE] = "done",
                                        [SCAN_SKIPPED] = "done before",
                                        [SCAN_FAILED] = "failed",
                                        [SCAN_STOPPED] = "stopped"};
    const char *input = batch_own_scan(&batch->plan, number)->input;
    const bool has_more = *status_message() && (outcome == SCAN_DONE || outcome == SCAN_FAILED);
    log_configure(batch->job->observer, true,
                  batch->job->settings->reporting.quiet && outcome != SCAN_FAILED);
    log_info(batch->job->observer, "%lld of %lld, %s: %s (%.2f s)%s%s", (long long)number + 1,
             (long long)batch->own_count, input, words[outcome], seconds, has_more ? ": " : "",
             has_more ? status_message() : "");
}

/* Collective over the group. */
static void run_scans(struct batch *batch, const struct ranks *group, struct tickets *tickets) {
    const struct settings *settings = batch->job->settings;
    double next_summary = clock_seconds() + summary_interval;
    for (;;) {
        if (group->rank == 0 &&
            (stop_is_requested(batch->job->observer) || batch->outcomes[SCAN_STOPPED] > 0))
            tickets_discard(tickets, batch->own_count);
        int64_t number = group->rank == 0 ? tickets_take(tickets) : 0;
        ranks_broadcast(group, &number, sizeof number);
        if (number >= batch->own_count)
            return;
        const double start = clock_seconds();
        log_configure(batch->job->observer, false, true);
        const struct scan_result scan = batch_attempt_scan(&batch->plan, batch->job, group,
                                                           batch_own_scan(&batch->plan, number));
        if (group->rank == 0) {
            log_outcome(batch, number, scan.outcome, clock_seconds() - start);
            batch->outcomes[scan.outcome]++;
            batch->by_earlier_version += scan.is_by_earlier_version;
        }
        const double now = clock_seconds();
        if (batch->job->ranks->rank == 0 && now > next_summary) {
            summary_write(batch->job->observer, settings->output.path, &batch->rows, NULL);
            next_summary = clock_seconds() + fmax(summary_interval, 50 * (clock_seconds() - now));
        }
    }
}

/* Collective. With fewer scans than ranks, each scan gets several. */
static void run_in_groups(struct batch *batch) {
    const struct ranks *ranks = batch->job->ranks;
    const int64_t asked = batch->job->settings->batch.ranks_per_scan;
    const int64_t even_share = ranks->size / larger(1, batch->own_count);
    const int size = (int)clamped(asked > 0 ? asked : even_share, 1, ranks->size);
    const int groups = ranks->size / size;
    const int own = (int)smaller(ranks->rank / size, groups - 1);
    struct ranks group;
    struct tickets tickets;
    ranks_split(ranks, own, &group);
    tickets_open(batch->job->observer, ranks, own, groups, &tickets);
    run_scans(batch, &group, &tickets);
    log_configure(batch->job->observer, ranks->rank == 0, batch->job->settings->reporting.quiet);
    ranks_agree(ranks, STATUS_OK);
    tickets_close(&tickets);
    ranks_close(&group);
    ranks_reduce(ranks, batch->outcomes, COUNT_OF(batch->outcomes), SAMPLE_INT64, REDUCE_SUM);
    ranks_reduce(ranks, &batch->by_earlier_version, 1, SAMPLE_INT64, REDUCE_SUM);
}

/* On rank 0. */
static status sum_up(const struct batch *batch) {
    const struct settings *settings = batch->job->settings;
    const int64_t *outcomes = batch->outcomes;
    const int64_t pending =
        batch->own_count - outcomes[SCAN_DONE] - outcomes[SCAN_SKIPPED] - outcomes[SCAN_FAILED];
    json_t *rows = NULL;
    status result = summary_write(batch->job->observer, settings->output.path, &batch->rows, &rows);
    json_t *report = json_pack("{s:f, s:O?, s:o}", "seconds", clock_seconds() - batch->job->started,
                               "devices", batch->job->roster, "scans", rows);
    if (!result && settings->reporting.report)
        result = json_save(report, settings->reporting.report);
    json_decref(report);
    if (result)
        return result;
    batch_warn_of_earlier_versions(batch->job->observer, batch->by_earlier_version);
    struct phrase skipped = {""};
    if (batch->plan.list.skipped.count > 0)
        text_append(skipped.text, sizeof skipped.text, ", %lld skipped",
                    (long long)batch->plan.list.skipped.count);
    log_info(
        batch->job->observer,
        "%lld done, %lld done before, %lld failed, %lld pending%s, in %.1f s; see summary.html "
        "and summary.csv in %s",
        (long long)outcomes[SCAN_DONE], (long long)outcomes[SCAN_SKIPPED],
        (long long)outcomes[SCAN_FAILED], (long long)pending, skipped.text,
        clock_seconds() - batch->job->started, settings->output.path);
    if (pending > 0)
        return stop_now();
    if (outcomes[SCAN_FAILED] > 0)
        return fail_run("%lld of %s failed; summary.csv in %s says why",
                        (long long)outcomes[SCAN_FAILED],
                        text_counted(batch->own_count, "scan").text, settings->output.path);
    return STATUS_OK;
}

static status list_rows(struct batch *batch) {
    const struct batch_scans *list = &batch->plan.list;
    const int64_t count = list->count + list->skipped.count;
    struct summary_row *rows = memory_zeroed(count, sizeof *rows);
    if (!rows)
        return fail_memory("the summary");
    const uint64_t settings = option_record_hash(0, &batch->job->settings->record);
    for (int64_t i = 0; i < list->count; i++) {
        const struct batch_scan *scan = &list->scans[i];
        rows[i] = (struct summary_row){.input = scan->input,
                                       .output = scan->output,
                                       .request = batch_scan_request(scan, settings),
                                       .remarks = &scan->remarks};
    }
    static const struct name_list no_remarks = {0};
    for (int64_t i = 0; i < list->skipped.count; i++)
        rows[list->count + i] = (struct summary_row){.input = list->skipped.names[i],
                                                     .output = "",
                                                     .skip_reason = list->skip_reasons.names[i],
                                                     .remarks = &no_remarks};
    batch->rows =
        (struct summary_rows){.rows = rows, .count = count, .remark_names = &list->remark_names};
    return STATUS_OK;
}

/* On rank 0. */
static status begin_summary(struct batch *batch) {
    const struct settings *settings = batch->job->settings;
    status result = summary_prepare(settings->output.path);
    if (!result)
        result = job_check_report(batch->job);
    if (!result)
        result = list_rows(batch);
    if (result)
        return result;
    return summary_write(batch->job->observer, settings->output.path, &batch->rows, NULL);
}

static status run(struct batch *batch) {
    struct job *job = batch->job;
    const struct ranks *ranks = job->ranks;
    status result = ranks_agree(ranks, ranks->rank == 0 ? begin_summary(batch) : STATUS_OK);
    if (result)
        return result;
    job_take_resources(job, true);
    result = context_wait(job->context, ranks, job->threads);
    if (!result)
        result = roster_gather(job, (struct range){.start = 0, .stop = 1}, 1);
    if (result)
        return result;
    run_in_groups(batch);
    return ranks_agree(ranks, ranks->rank == 0 ? sum_up(batch) : STATUS_OK);
}

status batch_run(struct job *job, const struct arguments *arguments,
                 const struct batch_guard *guard, FILE *out) {
    const struct ranks *ranks = job->ranks;
    if (!job->settings->output.path)
        return fail_input("batch needs a folder for its outputs: -o DIR");
    struct batch batch = {.job = job, .plan = {.arguments = arguments, .guard = guard}};
    struct batch_scans *list = &batch.plan.list;
    job->has_kept_work = true; /* each scan keeps its own */
    /* Only rank 0 lists the scans, as a folder may gain a file while the ranks look. */
    status result = ranks_agree(
        ranks, ranks->rank == 0 ? batch_list(job->observer, arguments, guard, list) : STATUS_OK);
    if (!result)
        result = batch_scans_share(ranks, list);
    batch.own_count = batch_own_count(&batch.plan);
    if (!result && job->settings->batch.dry_run)
        result = ranks_agree(
            ranks, ranks->rank == 0 ? batch_dry_run(job->observer, &batch.plan, out) : STATUS_OK);
    else if (!result)
        result = run(&batch);
    free(batch.rows.rows);
    batch_scans_free(list);
    return result;
}
