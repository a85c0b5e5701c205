#include "run/engine/tally.h"

#include "core/observer.h"
#include "core/text.h"
#include "run/engine/job_report.h"

/* Bad pixels above this share are more than a detector's usual few. */
static const double worrying_share = 0.01;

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
    int64_t *counts = tally->counts;
    for (int fault = 0; fault < PIXEL_FAULTS; fault++)
        counts[fault] += tally->method.faults[fault];
    ranks_reduce(job->ranks, counts, COUNTERS, SAMPLE_INT64, REDUCE_SUM);
    const json_int_t at_dark = counts[PIXEL_AT_DARK];
    const json_int_t dead_flat = counts[PIXEL_DEAD_FLAT];
    const json_int_t not_finite = counts[PIXEL_NOT_FINITE];
    const int64_t bad = at_dark + dead_flat + not_finite;
    const double share = (double)bad / (double)pixels;
    const char *fate =
        are_left_out ? "left out of the fit" : "clamped or filled in from neighbours";
    if (bad > 0)
        (share > worrying_share ? log_warning : log_info)(
            job->observer,
            "%s (%.3g%%) %s: %lld at or below the dark, "
            "%lld with a flat at or below the dark, %lld not finite or marked as a gap",
            text_counted(bad, "pixel").text, 100 * share, fate, at_dark, dead_flat, not_finite);
    return json_pack("{s:I, s:I, s:I}", "at_dark", at_dark, "dead_flat", dead_flat, "not_finite",
                     not_finite);
}
