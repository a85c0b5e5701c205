#include "run/engine/tally.h"

#include "core/observer.h"
#include "core/text.h"

/* Bad pixels above this share are more than a detector's usual few. */
static const double worrying_share = 0.01;

void tally_tell_faults(const struct job *job, struct tally *tally, int64_t pixels,
                       bool are_left_out) {
    int64_t *counts = tally->counts;
    for (int fault = 0; fault < PIXEL_FAULTS; fault++)
        counts[fault] += tally->method.faults[fault];
    ranks_reduce(job->ranks, counts, COUNTERS, SAMPLE_INT64, REDUCE_SUM);
    const long long at_dark = counts[PIXEL_AT_DARK];
    const long long dead_flat = counts[PIXEL_DEAD_FLAT];
    const long long not_finite = counts[PIXEL_NOT_FINITE];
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
}
