#include "tomo/check/hearing.h"

#include <stdlib.h>

enum {
    MATCHING_ROUNDS = 6,
    LEAST_ROWS = 8 /* on fewer, a line that is moved or turned soon leaves the detector */
};

/* A rival must explain this share of what the noise does not. One that leaves a half turn open, or
 * looks at another part of the sample, has less to satisfy and must explain more. */
static const double least_gain = 0.5, least_loose_gain = 0.85, least_shift_gain = 0.35;
/* Of the whole residual, with the noise, it may leave this share. */
static const double most_variance_left = 0.7;
/* And each number that it was free to choose must explain so many times its remaining variance. */
static const double least_significance = 100, least_shift_significance = 4;
/* Few views of one line leave too little freedom for that. There it takes a share of the freedom,
 * but still far more than chance gives. */
static const double least_freedom_share = 0.6, least_sparse_significance = 35;
/* In voxels: by how much a rival must move the rays, and the views' shifts on average. */
static const double least_move = 1, least_shift = 0.65;
/* In radians, from the middle of the field to its edge. */
static const double least_fan_angle = 0.025;
/* Misfits: one that does no harm, one that needs a cause, and one that is wrong whatever that is.
 */
static const double slight_misfit = 0.008, clear_misfit = 0.03, gross_misfit = 0.3;

/* Of the residual that the noise does not explain, the share that a rival does. */
static double gain_of(struct misfit before, struct misfit after) {
    const double noise = fmin(before.noise, after.noise);
    const double fall = misfit_variance(before) - misfit_variance(after);
    return fall / fmax(misfit_variance(before) - noise, fall);
}

static double significance_of(struct misfit before, struct misfit after) {
    return (misfit_variance(before) / misfit_variance(after) - 1) * after.freedom;
}

/* In columns: the furthest that the rival moves a ray within the field. */
static double move_of(const struct contest *contest, const struct trial_geometry *rival) {
    const struct miniature *miniature = contest->miniature;
    const struct trial_geometry *used = &miniature->used;
    const double radius = gauge_radius(contest->gauge);
    const double height = miniature->detector_rows * miniature->aspect / 2;
    const double moves[] = {fabs(rival->center - used->center),
                            fabs(rival->roll - used->roll) * (radius + height),
                            fabs(rival->divergence - used->divergence) * radius * radius / 2,
                            fabs(rival->stretch - 1) * miniature_span(miniature) * radius / 4,
                            fabs((rival->central_row - used->central_row) * used->divergence) *
                                miniature->aspect * radius * 2};
    double most = 0;
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        most = fmax(most, moves[i]);
    return most;
}

/* In finer voxels than the miniature's, a fault shows less here than in the volume. */
static bool is_slight(const struct hearing *hearing, double residual, struct misfit misfit) {
    return residual < pow(slight_misfit * fmin(1, hearing->voxel), 2) * misfit.varying;
}

static bool beats(const struct hearing *hearing, struct misfit used, struct rival rival,
                  double gain) {
    const double explained = used.residual - misfit_variance(rival.misfit) * used.freedom;
    const double needed = fmin(least_significance,
                               fmax(least_freedom_share * used.freedom, least_sparse_significance));
    return !is_slight(hearing, explained, used) && gain_of(used, rival.misfit) > gain &&
           significance_of(used, rival.misfit) > needed &&
           move_of(&hearing->contest, &rival.geometry) > least_move * hearing->voxel;
}

static void raise_doubt(struct hearing *hearing, enum cause cause, struct rival rival) {
    struct judgement *judgement = hearing->judgement;
    judgement->verdict = VERDICT_DOUBTFUL;
    judgement->cause = cause;
    judgement->better = rival.geometry;
    judgement->better.shifts = NULL;
    struct misfit used = hearing->used.misfit;
    used.noise = fmin(used.noise, rival.misfit.noise);
    judgement->misfit = misfit_share(used);
    judgement->better_misfit = misfit_share(rival.misfit);
    judgement->variance_left = misfit_variance(rival.misfit) / misfit_variance(used);
    hearing->best = rival;
}

/* A rival must beat the used geometry, and the best of those before it. */
static void consider(struct hearing *hearing, enum cause cause, struct rival rival) {
    const bool is_loose =
        cause == CAUSE_CENTRAL_ROW || !rival_is_closed(&hearing->contest, &rival.geometry);
    const double gain = is_loose ? least_loose_gain : least_gain;
    const struct misfit best = hearing->best.misfit;
    if (beats(hearing, hearing->used.misfit, rival, gain) && gain_of(best, rival.misfit) > gain &&
        misfit_variance(rival.misfit) < most_variance_left * misfit_variance(best))
        raise_doubt(hearing, cause, rival);
}

/* A centre that was found in a wrong geometry is wrong too, so a promising rival gets its own. */
static struct rival with_own_center(const struct contest *contest, struct misfit used,
                                    struct rival rival, enum parameter parameter) {
    if (!(gain_of(used, rival.misfit) > 0.15))
        return rival;
    return rival_refine(contest, rival_refine(contest, rival, PARAMETER_CENTER), parameter);
}

static struct rival search(const struct hearing *hearing, enum parameter parameter) {
    const struct rival rival = rival_search(&hearing->contest, hearing->used, parameter);
    return with_own_center(&hearing->contest, hearing->used.misfit, rival, parameter);
}

static void try_center(struct hearing *hearing) {
    const struct rival rival = rival_search(&hearing->contest, hearing->used, PARAMETER_CENTER);
    consider(hearing, CAUSE_CENTER, rival);
    hearing->best = rival;
}

static void try_direction(struct hearing *hearing) {
    struct trial_geometry reversed = hearing->used.geometry;
    reversed.divergence = -reversed.divergence;
    const struct rival rival = rival_of(&hearing->contest, reversed);
    consider(hearing, CAUSE_DIRECTION, rival_refine(&hearing->contest, rival, PARAMETER_CENTER));
}

/* Of what changes with the angle, the share that no slice explains, as amplitudes. */
static double unexplained(struct misfit misfit) {
    return sqrt(misfit.residual / misfit.varying);
}

/* A centre that was found between views that are not opposite means little, so it gets its own. */
static struct rival stretched(const struct hearing *hearing, double stretch) {
    struct trial_geometry geometry = hearing->used.geometry;
    geometry.stretch = stretch;
    return rival_refine(&hearing->contest, rival_of(&hearing->contest, geometry), PARAMETER_CENTER);
}

/* The better stretch to so many half turns: with a view at the end, or one step short of it. */
static struct rival stretched_to(const struct hearing *hearing, int half_turns) {
    const struct miniature *miniature = hearing->contest.miniature;
    const double stretch = half_turns * PI / miniature_span(miniature);
    const struct rival whole = stretched(hearing, stretch);
    const struct rival less = stretched(hearing, stretch * (1 - 1.0 / miniature->views));
    return misfit_variance(whole.misfit) < misfit_variance(less.misfit) ? whole : less;
}

/* Angles that stop short of a half turn contradict nothing. But they are wrong if the two ends meet
 * once they are stretched to one, and no longer when stretched as much again. */
static void try_closing(struct hearing *hearing) {
    const struct rival closed = stretched_to(hearing, 1);
    const double variance = misfit_variance(closed.misfit);
    if (closed.geometry.stretch < 1.02 || variance > 1.5 * misfit_variance(hearing->best.misfit))
        return;
    if (misfit_variance(stretched(hearing, pow(closed.geometry.stretch, 2)).misfit) > 3 * variance)
        raise_doubt(hearing, CAUSE_ARC, closed);
}

static void try_arc(struct hearing *hearing) {
    const double half_turns = miniature_span(hearing->contest.miniature) / PI;
    if (half_turns > 0.85 && half_turns < 1 && !hearing->contest.must_close) {
        try_closing(hearing);
        return;
    }
    struct rival best = search(hearing, PARAMETER_STRETCH);
    const double excess = fabs(half_turns / fmax(1, round(half_turns)) - 1);
    if (excess > 0.02 && excess < 0.2) {
        const struct rival usual = stretched_to(hearing, (int)lround(half_turns));
        if (misfit_variance(usual.misfit) < misfit_variance(best.misfit))
            best = usual;
    }
    consider(hearing, CAUSE_ARC, best);
}

/* A whole turn may be given as a half, or a half as a whole. The half has no opposite views to
 * disagree with, so it must fit far better. */
static void try_other_turn(struct hearing *hearing) {
    const struct misfit best = hearing->best.misfit;
    if (unexplained(best) < clear_misfit)
        return;
    const bool is_whole = miniature_span(hearing->contest.miniature) > 1.5 * PI;
    struct rival rival = stretched_to(hearing, is_whole ? 1 : 2);
    if (hearing->judgement->verdict == VERDICT_DOUBTFUL)
        rival = rival_search(&hearing->contest, rival, PARAMETER_CENTER);
    if (!is_whole || 5 * misfit_variance(rival.misfit) < misfit_variance(best))
        consider(hearing, CAUSE_ARC, rival);
}

/* Any arc that is too short to close fits as well as the true one, so this finds no value. */
static void try_open_arc(struct hearing *hearing) {
    struct contest open = hearing->contest;
    open.must_close = false;
    struct trial_geometry geometry = hearing->best.geometry;
    geometry.stretch = 0.9;
    if (!rival_is_closed(&open, &geometry) && unexplained(hearing->best.misfit) > clear_misfit)
        consider(hearing, CAUSE_OPEN_ARC, rival_of(&open, geometry));
}

/* A turned line mixes rows, and rebinning mixes views, which alone lessens the noise. The opposite
 * change mixes them as much, so a true one must beat that too. */
static bool beats_opposite(const struct contest *contest, struct rival rival,
                           enum parameter parameter) {
    const struct misfit opposite = rival_opposite(contest, rival, parameter).misfit;
    return misfit_variance(rival.misfit) < most_variance_left * misfit_variance(opposite);
}

static void try_divergence(struct hearing *hearing) {
    const struct rival rival = search(hearing, PARAMETER_DIVERGENCE);
    const double change = fabs(rival.geometry.divergence - hearing->used.geometry.divergence);
    if (change * gauge_radius(hearing->contest.gauge) > least_fan_angle &&
        beats_opposite(&hearing->contest, rival, PARAMETER_DIVERGENCE))
        consider(hearing, CAUSE_DIVERGENCE, rival);
}

static void try_roll(struct hearing *hearing) {
    const struct rival rival = search(hearing, PARAMETER_ROLL);
    if (beats_opposite(&hearing->contest, rival, PARAMETER_ROLL))
        consider(hearing, CAUSE_ROLL, rival);
}

/* Where a cone's sample changes little with height, only the outer lines show a roll. */
static void try_roll_in_all_lines(struct hearing *hearing) {
    struct contest all = hearing->contest;
    all.lines = all.miniature->lines;
    const struct rival used = rival_of(&all, hearing->used.geometry);
    const struct rival rival = with_own_center(
        &all, used.misfit, rival_refine(&all, used, PARAMETER_ROLL), PARAMETER_ROLL);
    if (beats(hearing, used.misfit, rival, least_gain) &&
        beats_opposite(&all, rival, PARAMETER_ROLL))
        raise_doubt(hearing, CAUSE_ROLL, rival_of(&hearing->contest, rival.geometry));
}

static void try_central_row(struct hearing *hearing) {
    const struct rival rival = rival_search_rows(&hearing->contest, hearing->used);
    if (rival.misfit.varying > 0.25 * hearing->used.misfit.varying)
        consider(hearing, CAUSE_CENTRAL_ROW, rival);
}

/* Shifts mix columns, which alone lessens the noise a little, and the opposite shifts do too. True
 * ones explain far more than that, or their opposites make matters worse. */
static bool shifts_are_real(const struct hearing *hearing, struct rival rival) {
    const struct miniature *miniature = hearing->contest.miniature;
    const double used = misfit_variance(hearing->used.misfit);
    if (misfit_variance(rival.misfit) < most_variance_left * used)
        return true;
    struct shift opposite[SINOGRAM_MOST_VIEWS];
    for (int view = 0; view < miniature->views; view++) {
        opposite[view] = miniature->shifts[view];
        opposite[view].columns += opposite[view].columns - rival.geometry.shifts[view].columns;
    }
    rival.geometry.shifts = opposite;
    return misfit_variance(rival_of(&hearing->contest, rival.geometry).misfit) > used;
}

/* Shifts can mimic much else, so they must improve on the best rival so far. */
static void try_shifts(struct hearing *hearing) {
    const struct miniature *miniature = hearing->contest.miniature;
    struct rival rival =
        rival_match_views(&hearing->contest, hearing->used, MATCHING_ROUNDS, hearing->shifts);
    double sum = 0;
    double squares = 0;
    for (int view = 0; view < miniature->views; view++) {
        const double further = hearing->shifts[view].columns - miniature->shifts[view].columns;
        sum += further;
        squares += further * further;
    }
    const double shift = sqrt(squares / miniature->views - pow(sum / miniature->views, 2));
    const struct misfit best = hearing->best.misfit;
    const double significance = significance_of(best, rival.misfit) / miniature->views;
    if (gain_of(best, rival.misfit) > least_shift_gain && significance > least_shift_significance &&
        shift > least_shift * hearing->voxel && shifts_are_real(hearing, rival)) {
        raise_doubt(hearing, CAUSE_SHIFTS, rival);
        hearing->judgement->shift = shift;
    }
}

/* A stray view leaves far more than most do, and a good part of all that a view holds. */
static void seek_stray_views(struct hearing *hearing) {
    const int count = hearing->contest.miniature->views;
    gauge_measure_views(hearing->contest.gauge, &hearing->best.geometry, hearing->contest.lines,
                        hearing->views);
    double sorted[SINOGRAM_MOST_VIEWS];
    for (int view = 0; view < count; view++)
        sorted[view] = hearing->views[view].residual;
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);
    const struct misfit used = hearing->used.misfit;
    const double usual = sorted[count / 3];
    const double least = fmax(10 * usual, fmax(0.1 * used.varying, 0.002 * used.total) / count);
    int strays = 0;
    for (int view = 0; view < count; view++) {
        strays += hearing->views[view].residual > least;
        if (hearing->views[view].residual == sorted[count - 1])
            hearing->judgement->worst_view = view;
    }
    hearing->judgement->stray_views = strays;
    if (strays < 2)
        return;
    struct rival rest = hearing->used;
    rest.misfit.noise = fmin(used.noise, usual * count / used.freedom);
    raise_doubt(hearing, CAUSE_STRAY_VIEWS, rest);
}

static void try_rivals(struct hearing *hearing) {
    const struct miniature *miniature = hearing->contest.miniature;
    const bool is_cone = miniature->used.divergence != 0;
    const bool has_rows = miniature->detector_rows >= LEAST_ROWS;
    try_center(hearing);
    if (is_cone)
        try_direction(hearing);
    if (has_rows)
        try_roll(hearing);
    if (!miniature->is_folded)
        try_arc(hearing);
    if (hearing->contest.must_close) {
        try_open_arc(hearing);
        try_divergence(hearing);
    }
    if (!miniature->is_folded)
        try_other_turn(hearing);
    /* Off the central plane, a slightly other arc often fits better too. */
    const enum cause so_far = hearing->judgement->cause;
    if (is_cone && has_rows && (so_far == CAUSE_UNKNOWN || so_far == CAUSE_ARC))
        try_central_row(hearing);
    try_shifts(hearing);
    const enum cause cause = hearing->judgement->cause;
    /* Shifts also explain a part of what stray views leave, but never most of it. */
    const bool much_is_left = hearing->best.misfit.residual > hearing->used.misfit.residual / 4;
    if (cause == CAUSE_UNKNOWN || (cause == CAUSE_SHIFTS && much_is_left))
        seek_stray_views(hearing);
}

void hearing_seek_doubt(struct hearing *hearing) {
    const struct judgement *judgement = hearing->judgement;
    const struct miniature *miniature = hearing->contest.miniature;
    const struct misfit used = hearing->used.misfit;
    if (!is_slight(hearing, used.residual, used))
        try_rivals(hearing);
    if (judgement->verdict != VERDICT_DOUBTFUL && hearing->contest.lines < miniature->lines &&
        miniature->detector_rows >= LEAST_ROWS)
        try_roll_in_all_lines(hearing);
    const bool is_gross =
        judgement->misfit > gross_misfit && misfit_variance(used) > 3 * used.noise;
    if (judgement->verdict != VERDICT_DOUBTFUL && is_gross)
        raise_doubt(hearing, CAUSE_UNKNOWN, hearing->used);
}
