#include "particles/refine/schedule.h"

#include "particles/refine/grid_search.h"

enum { SPARE_SHELLS = 4, LEAST_BOX = 32, FOLDS = 6 };
static const double most_folded_radius = 48;
/* A round gains if the agreement's detail grows by this share. So many without a gain end a search.
 */
static const double least_gain = 0.005;
enum { PATIENCE = 3 };
/* While a map moves from a poor start to the true structure, its detail may fall for many rounds,
 * but the poses become surer. So a global round also gains if their probability grows by this. */
static const double least_surer = 0.01;
/* The poses have settled when no more than this share of them leaps to another peak. */
static const double settled_leaps = 0.03;
/* The origins' prior is never narrower than this, in widths of the map. */
static const double least_origin_deviation = 0.01;

int schedule_box(double radius, int full_box) {
    const double least = fmax(LEAST_BOX, 2 * (radius + SPARE_SHELLS));
    return (int)smaller(quick_length(fmin(least, full_box), 8, 5), full_box);
}

/* An image's own noise weighs in its reference as radius³ over the number of images. Each fold
 * costs a pair of maps and a pass over the images, which only small boxes can afford. */
static int count_folds(const struct schedule_limits *limits, double radius) {
    return radius <= most_folded_radius && limits->views < 10 * pow(radius, 3) ? FOLDS : 1;
}

static void end_in_time(struct schedule *schedule, const struct schedule_limits *limits) {
    schedule->is_last = schedule->has_converged || schedule->round >= limits->rounds;
    if (schedule->is_last)
        schedule->box = limits->box;
}

struct schedule schedule_begin(const struct schedule_limits *limits) {
    struct schedule schedule = {.round = 1,
                                .box = schedule_box(1.5 * limits->start_radius, limits->box),
                                .is_global = !limits->is_local,
                                .folds = count_folds(limits, 2 * limits->start_radius),
                                .explores = true,
                                .step = limits->is_local ? COARSEST_GRID / 2 : COARSEST_GRID,
                                .origin_deviation =
                                    fmax(least_origin_deviation, limits->max_shift / 2)};
    end_in_time(&schedule, limits);
    return schedule;
}

void schedule_resume(struct schedule *schedule, const struct schedule_limits *limits) {
    if (schedule->is_global)
        schedule->step = fmax(schedule->step, limits->finest_grid);
    end_in_time(schedule, limits);
}

/* A finer grid is worth its cost only if poses still leap, and the map has detail that this one
 * cannot use. */
static void advance_global(struct schedule *schedule, const struct schedule_limits *limits,
                           const struct round_outcome *outcome) {
    const bool has_settled = outcome->poses.leaps <= settled_leaps;
    if (outcome->poses.probability > schedule->best_probability + least_surer) {
        schedule->best_probability = outcome->poses.probability;
        schedule->idle_rounds = 0;
    }
    if (!has_settled && schedule->idle_rounds < PATIENCE)
        return;
    const bool needs_finer =
        !has_settled && outcome->agreement.radius > 1.5 * grid_radius(schedule->step);
    schedule->step /= 2;
    schedule->idle_rounds = 0;
    schedule->best_detail = outcome->agreement.detail;
    schedule->is_global = needs_finer && schedule->step > 0.99 * limits->finest_grid;
}

/* Poses that are closer than the finest step lie on one peak. */
static void advance_local(struct schedule *schedule, const struct round_outcome *outcome) {
    const double finest = fmax(grid_radius(1) / outcome->reference_radius, outcome->poses.accuracy);
    const bool has_settled = outcome->poses.leaps <= settled_leaps;
    const bool is_finest = schedule->step / 2 < finest;
    schedule->has_converged = is_finest && schedule->idle_rounds >= (has_settled ? 1 : PATIENCE);
    schedule->explores = !(is_finest && has_settled);
    if (!is_finest && (has_settled || schedule->idle_rounds > 0))
        schedule->step /= 2;
}

void schedule_advance(struct schedule *schedule, const struct schedule_limits *limits,
                      const struct round_outcome *outcome) {
    const struct agreement *agreement = &outcome->agreement;
    schedule->idle_rounds++;
    if (agreement->detail > (1 + least_gain) * schedule->best_detail) {
        schedule->best_detail = agreement->detail;
        schedule->idle_rounds = 0;
    }
    if (schedule->is_global)
        advance_global(schedule, limits, outcome);
    else
        advance_local(schedule, outcome);
    /* A curve that is still high at the edge of its box may reach far beyond it. */
    const bool is_cut_off = 2 * (agreement->radius + 1) >= schedule->box;
    const double radius = is_cut_off ? schedule->box - SPARE_SHELLS : outcome->reference_radius;
    schedule->box = (int)larger(schedule->box, schedule_box(radius, limits->box));
    schedule->origin_deviation = hypot(least_origin_deviation, outcome->poses.origin_deviation);
    schedule->folds =
        outcome->poses.leaps > settled_leaps ? count_folds(limits, outcome->reference_radius) : 1;
    schedule->round++;
    end_in_time(schedule, limits);
}
