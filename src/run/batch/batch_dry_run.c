#include "run/batch/batch_dry_run.h"

#include "core/observer.h"
#include "core/text.h"
#include "run/batch/batch_crash.h"
#include "run/batch/batch_done.h"
#include "run/batch/batch_trial.h"

/* Prints the scan's line. */
static const char before_compression[] = " before compression";

static status print_scan(struct observer *observer, const struct batch_plan *plan,
                         const struct batch_scan *scan, struct trial *trial, FILE *out) {
    struct crash_note note;
    status result = batch_crash_describe(&plan->arguments->settings, scan, &note);
    if (!result)
        result = batch_crash_check(&note);
    batch_crash_free(&note);
    if (!result)
        result = batch_probe_scan(plan->guard, scan);
    if (!result)
        result = batch_try_scan(observer, plan->arguments, scan, trial);
    if (result)
        fprintf(out, "failed   %s: %s\n", scan->input, status_message());
    else if (trial->is_done)
        fprintf(out, "done     %s -> %s\n", scan->input, scan->output);
    else
        fprintf(out, "pending  %s -> %s, %s%s\n", scan->input, scan->output,
                text_from_bytes(trial->bytes).text, trial->is_compressed ? before_compression : "");
    return result;
}

status batch_dry_run(struct observer *observer, const struct batch_plan *plan, FILE *out) {
    const int64_t count = batch_own_count(plan);
    int64_t bytes = 0;
    int64_t plain_bytes = 0; /* the room that the others need is not known */
    int64_t by_earlier_version = 0;
    long long failed = 0;
    for (int64_t number = 0; number < count; number++) {
        struct trial trial = {0};
        failed +=
            print_scan(observer, plan, batch_own_scan(plan, number), &trial, out) != STATUS_OK;
        bytes += trial.bytes;
        plain_bytes += trial.is_compressed ? 0 : trial.bytes;
        by_earlier_version += trial.is_by_earlier_version;
        if (stop_is_requested(observer))
            return stop_now();
    }
    for (int64_t i = 0; i < plan->list.skipped.count; i++)
        fprintf(out, "skipped  %s: %s\n", plan->list.skipped.names[i],
                plan->list.skip_reasons.names[i]);
    fprintf(out, "%s, of which %lld would fail; the outputs still to make take %s%s\n",
            text_counted(count, "scan").text, failed, text_from_bytes(bytes).text,
            plain_bytes < bytes ? before_compression : "");
    batch_warn_of_earlier_versions(observer, by_earlier_version);
    const status result = batch_try_room(plan->arguments->settings.output.path, plain_bytes);
    if (result || failed == 0)
        return result;
    return fail_run("%lld of %s would fail", failed, text_counted(count, "scan").text);
}
