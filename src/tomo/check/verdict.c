#include "tomo/check/verdict.h"

#include "tomo/check/hearing.h"

/* How many times wider than the field a sample that covers its edges is taken to be, and the share
 * of the variance that a rival may leave before the greater width is tried. */
static const double usual_overhang = 1.6, far_overhang = 3.2, most_left = 0.2;

/* Away from a cone's central plane no slice fits exactly, so there only that plane is trusted. */
static int exact_lines(const struct miniature *miniature) {
    return miniature->used.divergence == 0 ? miniature->lines : 1;
}

/* Whether views that jumped to and fro by two voxels, or by a column, would have stood out. */
static bool can_tell(struct hearing *hearing) {
    const struct miniature *miniature = hearing->contest.miniature;
    const double jump = fmax(2 * hearing->voxel, 1);
    struct trial_geometry spoilt = hearing->used.geometry;
    for (int view = 0; view < miniature->views; view++) {
        hearing->shifts[view] = miniature->shifts[view];
        hearing->shifts[view].columns += jump * sqrt(2) * sin((double)view * view);
    }
    spoilt.shifts = hearing->shifts;
    const struct misfit misfit = rival_of(&hearing->contest, spoilt).misfit;
    return misfit_variance(misfit) > 2 * misfit_variance(hearing->used.misfit);
}

static status hear(struct hearing *hearing) {
    struct judgement *judgement = hearing->judgement;
    const struct miniature *miniature = hearing->contest.miniature;
    hearing->contest.must_close = rival_is_closed(&hearing->contest, &miniature->used);
    hearing->best = hearing->used = rival_of(&hearing->contest, miniature->used);
    const struct misfit used = hearing->used.misfit;
    if (!(used.freedom > 0))
        return fail_run("too few views lie close together");
    if (!(used.total > 1e-6))
        return fail_run("the rows that were looked at show no sample");
    judgement->misfit = misfit_share(used);
    hearing_seek_doubt(hearing);
    if (judgement->verdict == VERDICT_DOUBTFUL)
        return STATUS_OK;
    if (used.varying < fmax(3 * used.residual, 1e-4 * used.total))
        return fail_run("the views differ by little more than their noise");
    if (!can_tell(hearing))
        return fail_run("the noise would hide a wrong geometry");
    judgement->verdict = VERDICT_FITS;
    return STATUS_OK;
}

/* `is_wide` says whether the overhang mattered. */
static status judge(const struct miniature *miniature, double voxel, double overhang, int threads,
                    struct judgement *judgement, bool *is_wide) {
    *judgement = (struct judgement){.misfit = NAN, .cause = CAUSE_UNKNOWN};
    if (miniature->lines == 0)
        return fail_run("the detector sees no whole plane across the axis");
    struct hearing hearing = {.contest = {.miniature = miniature, .lines = exact_lines(miniature)},
                              .voxel = voxel,
                              .judgement = judgement};
    status result = gauge_create(miniature, overhang, threads, &hearing.contest.gauge);
    if (!result) {
        *is_wide = gauge_sees_overhang(hearing.contest.gauge);
        result = hear(&hearing);
    }
    gauge_free(hearing.contest.gauge);
    return result;
}

/* Bodies far outside the field cross it in a few views, like strays or shifts. So a doubt whose
 * rival leaves much unexplained must also stand if the sample is far wider. */
status judge_miniature(const struct miniature *miniature, double voxel, int threads,
                       struct judgement *judgement) {
    bool is_wide = false;
    status result = judge(miniature, voxel, usual_overhang, threads, judgement, &is_wide);
    if (result || !is_wide || judgement->verdict != VERDICT_DOUBTFUL ||
        judgement->variance_left < most_left)
        return result;
    struct judgement wider;
    result = judge(miniature, voxel, far_overhang, threads, &wider, &is_wide);
    if (wider.verdict != VERDICT_DOUBTFUL)
        *judgement = wider;
    return result;
}
