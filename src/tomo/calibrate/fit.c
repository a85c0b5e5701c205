#include "tomo/calibrate/fit.h"

#include "core/memory.h"
#include "tomo/calibrate/descent.h"
#include "tomo/calibrate/matching.h"
#include "tomo/calibrate/schedule.h"

#include <stdlib.h>

enum { MOST_CYCLES = 4 };

/* The shares of the misfit that a first change must mend. The methods' own errors reach less. */
static const double least_number_gain = 0.03;
static const double least_direction_gain = 0.05;
static const double least_shifts_gain = 0.1;
/* And how many times what noise would give. Squares of standard deviations, for one number. */
static const double first_odds = 40;
static const double further_odds = 2;
static const double first_shifts_odds = 4;
static const double further_shifts_odds = 1.5;
/* Smaller changes do not show in a volume. In unbinned pixels, at the detector's edge. */
static const double least_change = 0.15;
static const double least_change_of_trusted_axis = 1;
static const double least_shifts = 0.1;
/* Beam hardening and scatter pass for slow shifts of up to this. */
static const double least_drift = 0.5;
/* In a level's own pixels: smaller shifts are left to a finer level, and the finest tells these. */
static const double plain_shifts = 0.1;
static const double finest_jitter = 0.03;
/* Along a rod only the noise has slopes, and shifts of a pixel add less than this to the misfit. */
static const double least_shifts_rise = 2;
/* A level whose standard error is so many times another's has nothing to add. */
static const double greatest_error = 1.5;
/* Of the axis, whatever the noise. */
static const double least_uncertainty = 0.1;
/* A cycle that leaves more than this share of the misfit, and hardly moves a number, is the level's
 * last. */
static const double settled = 0.8;

struct fitting {
    const struct binned_scan *binned;
    struct workshop workshop;
    struct fit *fit;
    struct stage stage;
    int cycle;      /* of the stage */
    bool has_moved; /* a number, in this cycle and by enough to show */
    struct level level;
    double misfit;         /* of the pose */
    bool level_shows_pose; /* its last trial was of no other */
    double device_seconds; /* of the levels that have ended */
};

static status try_pose(struct fitting *fitting) {
    fitting->level_shows_pose = true;
    return level_try(&fitting->level, &fitting->fit->pose, &fitting->misfit);
}

static bool is_changed(const struct fit *fit, int part) {
    return fit->outcomes[part] == OUTCOME_CHANGED;
}

static void confirm(struct fit *fit, int part) {
    if (fit->outcomes[part] == OUTCOME_UNDETERMINED)
        fit->outcomes[part] = OUTCOME_CONFIRMED;
}

static bool may_vary(const struct fitting *fitting, int part) {
    const struct stage *stage = &fitting->stage;
    const bool is_cone = scan_is_cone(&fitting->binned->scan);
    const bool is_seen[POSE_PARTS] = {[POSE_AXIS] = stage->refines_columns,
                                      [POSE_ROLL] = stage->grid.rows > 1,
                                      [POSE_CENTRAL_PLANE] = is_cone && stage->refines_rows,
                                      [PART_DIRECTION] = is_cone,
                                      [PART_COLUMN_SHIFTS] = stage->refines_columns,
                                      [PART_ROW_SHIFTS] = stage->refines_rows};
    return is_seen[part] && fitting->fit->outcomes[part] != OUTCOME_HELD;
}

static double chance_of_number(const struct level *level) {
    return level_chance_in_view(level) / level->grid.frames;
}

static bool changes_more_than_axis(const struct fit *fit) {
    bool changes = false;
    for (int part = 0; part < POSE_PARTS; part++)
        changes |= part != POSE_AXIS && is_changed(fit, part);
    return changes;
}

/* The axis was found without knowing the other parts, so it follows any of them. */
static bool is_loose(const struct fit *fit, enum pose_number number) {
    return is_changed(fit, number) || (number == POSE_AXIS && changes_more_than_axis(fit));
}

/* Notes how well the level determines the number. False if another did that much better. */
static bool is_sharp(struct fitting *fitting, enum pose_number number, struct descent descent) {
    struct fit *fit = fitting->fit;
    const double chance = chance_of_number(&fitting->level);
    const double error = descent.width * sqrt(chance);
    double *least = &fit->errors[number];
    const double odds = is_changed(fit, number) ? further_odds : first_odds;
    if (fmax(descent.rise, descent.gain) < odds * chance ||
        (*least > 0 && error > greatest_error * *least))
        return false;
    *least = *least > 0 ? fmin(*least, error) : error;
    if (descent.rise < fmax(least_number_gain, first_odds * chance))
        return true;
    confirm(fit, number);
    if (number == POSE_AXIS)
        fit->axis_uncertainty = hypot(error, least_uncertainty);
    return true;
}

static bool shows(const struct fitting *fitting, enum pose_number number, double move) {
    return fabs(move) * descent_leverage(&fitting->binned->scan, number) > least_change;
}

static bool is_worth_taking(const struct fitting *fitting, enum pose_number number,
                            struct descent descent) {
    const double chance = chance_of_number(&fitting->level);
    if (is_loose(fitting->fit, number))
        return descent.gain > further_odds * chance;
    const double least_gain = (descent.rise > least_number_gain ? 1 : 2) * least_number_gain;
    return descent.gain > fmax(least_gain, first_odds * chance) &&
           shows(fitting, number, descent.move);
}

static status improve_number(struct fitting *fitting, enum pose_number number) {
    struct fit *fit = fitting->fit;
    struct descent descent;
    const status result =
        descent_run(&fitting->level, &fit->pose, number, fitting->misfit, &descent);
    fitting->level_shows_pose = false;
    if (result || !is_sharp(fitting, number, descent) || !is_worth_taking(fitting, number, descent))
        return result;
    fit->pose.numbers[number] += descent.move;
    fit->outcomes[number] = OUTCOME_CHANGED;
    fitting->has_moved |= shows(fitting, number, descent.move);
    return try_pose(fitting);
}

/* The first cycle has brought the other parts near enough for it. */
static bool uses_outline(const struct fitting *fitting) {
    return fitting->binned->is_enclosed && fitting->stage.matches_outline && fitting->cycle > 0;
}

static bool wants_shifts(struct fitting *fitting, enum pose_part part, struct prospect prospect) {
    struct fit *fit = fitting->fit;
    const struct level *level = &fitting->level;
    const double chance = level_chance_in_view(level);
    if (!may_vary(fitting, part) || prospect.size == 0)
        return false;
    if (is_changed(fit, part))
        return uses_outline(fitting) || prospect.gain > further_shifts_odds * chance;
    const bool is_across = part == PART_COLUMN_SHIFTS;
    const double scale = is_across ? level->scale.columns : level->scale.rows;
    const bool is_finest =
        is_across ? fitting->stage.has_most_columns : fitting->stage.has_most_rows;
    /* The size at which shifts would mend a clear share of the misfit. */
    const double clear =
        prospect.size * sqrt(fmax(least_shifts_gain, first_shifts_odds * chance) / prospect.gain);
    const double least_jitter =
        fmax(is_finest ? finest_jitter : plain_shifts, least_shifts / scale);
    if (prospect.jitter > fmax(clear, least_jitter) ||
        prospect.size > fmax(clear, fmax(plain_shifts, least_drift / scale)))
        fit->outcomes[part] = OUTCOME_CHANGED;
    else if (clear * scale < 1 && prospect.rise > least_shifts_rise &&
             fit->outcomes[POSE_AXIS] != OUTCOME_UNDETERMINED)
        confirm(fit, part);
    return is_changed(fit, part);
}

static status improve_shifts(struct fitting *fitting) {
    struct level *level = &fitting->level;
    const status result = fitting->level_shows_pose ? STATUS_OK : try_pose(fitting);
    if (result)
        return result;
    const struct matching_outlook outlook = matching_look(level, fitting->misfit);
    const struct shift_axes axes = {.columns =
                                        wants_shifts(fitting, PART_COLUMN_SHIFTS, outlook.columns),
                                    .rows = wants_shifts(fitting, PART_ROW_SHIFTS, outlook.rows)};
    if (!axes.columns && !axes.rows)
        return STATUS_OK;
    return matching_run(level, axes, uses_outline(fitting), &fitting->fit->pose, &fitting->misfit);
}

static void end_level(struct fitting *fitting) {
    fitting->device_seconds += fitting->level.device_seconds;
    level_destroy(&fitting->level);
}

/* Makes the level anew, around the pose, and tries that. */
static status begin_cycle(struct fitting *fitting) {
    bool fits = true;
    end_level(fitting);
    const status result = level_create(fitting->binned, fitting->workshop, fitting->stage.grid,
                                       &fitting->fit->pose, &fitting->level, &fits);
    fitting->fit->lacked_memory = !fits;
    return result ? result : try_pose(fitting);
}

/* Improves each part in turn. */
static status run_cycle(struct fitting *fitting, bool *is_settled) {
    fitting->has_moved = false;
    status result = begin_cycle(fitting);
    if (result)
        return result;
    const double before = fitting->misfit = level_reweigh(&fitting->level);
    for (enum pose_number number = 0; number < POSE_NUMBERS && !result; number++)
        if (may_vary(fitting, number))
            result = improve_number(fitting, number);
    if (!result)
        result = improve_shifts(fitting);
    *is_settled = fitting->misfit > settled * before && !fitting->has_moved;
    return result;
}

static status run_stage(struct fitting *fitting) {
    status result = STATUS_OK;
    bool is_settled = false;
    for (fitting->cycle = 0; fitting->cycle < MOST_CYCLES && !is_settled && !result;
         fitting->cycle++)
        result = run_cycle(fitting, &is_settled);
    return result;
}

/* The misfit for each pixel, with no pixel weighed down, so that two fits can be compared. */
static status run_and_judge(struct fitting *fitting, double *misfit) {
    status result = run_stage(fitting);
    if (!result)
        result = begin_cycle(fitting);
    if (!result)
        *misfit = fitting->misfit * level_chance_in_view(&fitting->level);
    return result;
}

/* Each direction gets its own best pose, as shifts and a roll can mend some of a wrong one. */
static status run_both_directions(struct fitting *fitting) {
    struct fit *fit = fitting->fit;
    const size_t bytes = (size_t)fitting->binned->grid.frames * sizeof(struct shift);
    struct fit rival = *fit;
    rival.pose.is_reversed = !fit->pose.is_reversed;
    rival.pose.shifts = malloc(bytes);
    if (!rival.pose.shifts)
        return fail_memory("calibrating");
    memcpy(rival.pose.shifts, fit->pose.shifts, bytes);
    double own = 0;
    double other = 0;
    fitting->fit = &rival;
    status result = run_and_judge(fitting, &other);
    fitting->fit = fit;
    if (!result)
        result = run_and_judge(fitting, &own);
    /* Two models of the same noise differ by more than one number gains. */
    const double clear = fmax(least_direction_gain, 2 * sqrt(chance_of_number(&fitting->level)));
    if (!result && own < (1 - clear) * other)
        confirm(fit, PART_DIRECTION);
    if (!result && other < (1 - clear) * own) {
        struct shift *shifts = memcpy(fit->pose.shifts, rival.pose.shifts, bytes);
        *fit = rival;
        fit->pose.shifts = shifts;
        fit->outcomes[PART_DIRECTION] = OUTCOME_CHANGED;
    }
    free(rival.pose.shifts);
    return result;
}

static status run_stages(struct fitting *fitting) {
    const struct schedule schedule = schedule_for(fitting->binned);
    status result = STATUS_OK;
    for (int i = 0; i < schedule.count && !result; i++) {
        fitting->stage = schedule.stages[i];
        const bool asks_direction = i < 2 && may_vary(fitting, PART_DIRECTION) &&
                                    fitting->fit->outcomes[PART_DIRECTION] == OUTCOME_UNDETERMINED;
        result = asks_direction ? run_both_directions(fitting) : run_stage(fitting);
        if (i > 0 && fitting->fit->lacked_memory)
            return STATUS_OK;
    }
    return result;
}

/* Takes back a change that has come to nothing. */
static bool stays_changed(struct fit *fit, int part, bool is_large) {
    if (is_changed(fit, part) && !is_large)
        fit->outcomes[part] = OUTCOME_CONFIRMED;
    return is_changed(fit, part);
}

/* What the views share goes to the axis and the central plane. */
static void settle_shifts(const struct scan *scan, const struct shift *known, struct fit *fit) {
    const int64_t count = scan->frames[ROLE_PROJECTION];
    struct shift *shifts = fit->pose.shifts;
    for (int64_t i = 0; i < count; i++) {
        shifts[i].columns -= known[i].columns;
        shifts[i].rows -= known[i].rows;
    }
    const struct shift shared = shifts_remove_rigid(shifts, scan->angles, count);
    double *numbers = fit->pose.numbers;
    if (fit->outcomes[POSE_AXIS] != OUTCOME_HELD && shared.columns != 0) {
        numbers[POSE_AXIS] += shared.columns;
        fit->outcomes[POSE_AXIS] = OUTCOME_CHANGED;
    }
    if (is_changed(fit, POSE_CENTRAL_PLANE))
        numbers[POSE_CENTRAL_PLANE] += shared.rows * scan_pixel_aspect(scan);
    const struct shift spread = shifts_spread(shifts, count);
    const bool columns = stays_changed(fit, PART_COLUMN_SHIFTS, spread.columns > least_shifts);
    const bool rows = stays_changed(fit, PART_ROW_SHIFTS, spread.rows > least_shifts);
    for (int64_t i = 0; i < count; i++) {
        shifts[i].columns = known[i].columns + (columns ? shifts[i].columns : 0);
        shifts[i].rows = known[i].rows + (rows ? shifts[i].rows : 0);
    }
}

static void settle_number(const struct scan *scan, const struct pose *known,
                          enum pose_number number, double least, struct fit *fit) {
    const double change = fabs(fit->pose.numbers[number] - known->numbers[number]);
    if (!stays_changed(fit, number, change * descent_leverage(scan, number) > least))
        fit->pose.numbers[number] = known->numbers[number];
}

static void settle_numbers(const struct scan *scan, const struct pose *known, struct fit *fit) {
    for (enum pose_number number = POSE_ROLL; number < POSE_NUMBERS; number++)
        settle_number(scan, known, number, least_change, fit);
    if (!changes_more_than_axis(fit))
        settle_number(scan, known, POSE_AXIS,
                      fit->trusts_axis ? least_change_of_trusted_axis : least_change, fit);
}

status fit_run(const struct binned_scan *binned, struct workshop workshop, struct fit *fit) {
    const size_t bytes = (size_t)binned->grid.frames * sizeof(struct shift);
    struct pose known = fit->pose;
    known.shifts = malloc(bytes);
    if (!known.shifts)
        return fail_memory("calibrating");
    memcpy(known.shifts, fit->pose.shifts, bytes);
    struct fitting fitting = {.binned = binned, .workshop = workshop, .fit = fit};
    const status result = run_stages(&fitting);
    end_level(&fitting);
    fit->device_seconds = fitting.device_seconds;
    settle_shifts(&binned->scan, known.shifts, fit);
    settle_numbers(&binned->scan, &known, fit);
    /* In half a turn of a wide sample, slow shifts can stand in for another axis. */
    if (is_changed(fit, PART_COLUMN_SHIFTS) && !binned->is_enclosed && !binned->is_full_turn)
        fit->axis_uncertainty = 0;
    free(known.shifts);
    return result;
}
