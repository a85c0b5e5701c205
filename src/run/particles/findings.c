#include "run/particles/findings.h"

#include "core/text.h"

#include <assert.h>

static const double least_significance = 4; /* standard deviations */
/* Pixels: an origin that is this near to the limit is held by it. */
static const double near_limit = 0.01;
/* The low-pass falls over two shells, and aligned noise correlates for one more. */
static const double biased_shells = 3;

void findings_count_origins(struct findings *findings, const struct found_pose *poses,
                            int64_t count, double max_shift) {
    int64_t found = 0;
    int64_t held = 0;
    for (int64_t row = 0; row < count; row++) {
        if (poses[row].score == 0)
            continue;
        const double *origin = poses[row].origin;
        found++;
        held += fmax(fabs(origin[0]), fabs(origin[1])) > max_shift - near_limit;
    }
    findings->max_shift = max_shift;
    findings->share_at_limit = found > 0 && max_shift > 0 ? (double)held / (double)found : 0;
}

static bool has_inverted_contrast(const struct findings *findings) {
    return findings->contrast < -least_significance;
}

void findings_judge_resolution(const struct findings *findings, const struct particle_set *set,
                               double lowpass, struct resolution *resolution) {
    assert(lowpass > 0);
    if (resolution->angstroms == 0)
        return;
    const double width = set->box * particle_pixel_size(set);
    /* The FSC is known in whole shells, and must hold in the first that is free of the bias. */
    const double needed = ceil(lowpass + biased_shells - 1e-6);
    struct resolution none = {.coverage = resolution->coverage};
    char *why = none.why_none;
    const size_t size = sizeof none.why_none;
    if (has_inverted_contrast(findings))
        text_append(why, size, "the images' contrast is inverted, so the poses are wrong");
    else if (2 * (needed + 1) > set->box)
        text_append(
            why, size,
            "the start has detail up to the sampling limit, and noise that is aligned to it "
            "would correlate as far; filter it with a --lowpass of over %.3g Å",
            width / fmax(1, floor(set->box / 2.0) - biased_shells - 1));
    else if (width / resolution->angstroms <= needed)
        text_append(
            why, size,
            "the FSC ends at %.1f Å, which does not clearly pass the start's low-pass of "
            "%.1f Å: noise that is aligned to the start can reach %.1f Å, and looks like it",
            resolution->angstroms, width / lowpass, width / needed);
    if (*why)
        *resolution = none;
}

void findings_warn(struct observer *observer, const struct findings *findings,
                   double most_at_limit) {
    if (has_inverted_contrast(findings))
        log_warning(
            observer,
            "the contrast is inverted: the images are more like the negative of the "
            "reference, so the poses are wrong. Multiply the images or the reference by -1");
    if (findings->share_at_limit > most_at_limit)
        log_warning(observer,
                    "%.0f%% of the origins are at the limit of --max-shift %g. Raise it, or centre "
                    "the particles and the reference; images of mere noise also end there",
                    100 * findings->share_at_limit, findings->max_shift);
}

json_t *findings_describe(const struct findings *findings) {
    return json_pack("{s:b, s:f}", "inverted_contrast", has_inverted_contrast(findings),
                     "origins_at_limit", findings->share_at_limit);
}
