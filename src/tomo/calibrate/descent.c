#include "tomo/calibrate/descent.h"

enum { MOST_STEPS = 6 };
/* In the level's pixels. */
static const double first_step = 1.0 / 3;
static const double most_roll = SCAN_MOST_ROLL * PI / 180;

double descent_leverage(const struct scan *scan, enum pose_number number) {
    if (number == POSE_ROLL)
        return (double)scan->columns / 2;
    if (number == POSE_CENTRAL_PLANE)
        return (double)scan->columns / 2 / scan_source_pixels(scan);
    return 1;
}

/* The change that moves the detector's edge by one of the level's pixels. */
static double change_of_a_pixel(const struct level *level, enum pose_number number) {
    const struct scan *scan = &level->binned->scan;
    if (number == POSE_ROLL)
        return 2 / hypot(level->grid.columns * level->scale.columns / level->scale.rows,
                         (level->grid.rows - 1) * level->scale.rows / level->scale.columns);
    if (number == POSE_CENTRAL_PLANE)
        return level->scale.rows / descent_leverage(scan, number);
    return level->scale.columns;
}

/* As far as the options reach. */
static bool is_possible(const struct pose *pose, const struct scan *scan) {
    const double beyond = fabs(pose_central_row(pose, scan) - (double)(scan->rows - 1) / 2) -
                          (double)(scan->rows - 1) / 2;
    return fabs(pose->numbers[POSE_ROLL]) < most_roll && pose_center(pose) > 0 &&
           pose_center(pose) < (double)(scan->columns - 1) &&
           beyond < (double)larger(scan->rows, scan->columns);
}

struct sample {
    double move, misfit;
};

struct line_search {
    struct level *level;
    const struct pose *pose;
    enum pose_number number;
    struct sample samples[3]; /* ascending in their moves */
    bool is_out_of_reach;
};

static status sample_at(struct line_search *search, int place, double move) {
    struct pose trial = *search->pose;
    trial.numbers[search->number] += move;
    search->samples[place].move = move;
    search->is_out_of_reach |= !is_possible(&trial, &search->level->binned->scan);
    if (search->is_out_of_reach)
        return STATUS_OK;
    return level_try(search->level, &trial, &search->samples[place].misfit);
}

static bool is_bracketed(const struct line_search *search) {
    const struct sample *samples = search->samples;
    return samples[1].misfit <= fmin(samples[0].misfit, samples[2].misfit);
}

/* Each step is half again as long as the one before. */
static status step_downhill(struct line_search *search) {
    struct sample *samples = search->samples;
    const int ahead = samples[0].misfit < samples[2].misfit ? 0 : 2;
    const double move = samples[ahead].move + 1.5 * (samples[ahead].move - samples[1].move);
    samples[2 - ahead] = samples[1];
    samples[1] = samples[ahead];
    return sample_at(search, ahead, move);
}

/* From the parabola through the three samples. */
static struct descent conclude(const struct sample samples[3], double misfit, double step) {
    const double left =
        (samples[1].misfit - samples[0].misfit) / (samples[1].move - samples[0].move);
    const double right =
        (samples[2].misfit - samples[1].misfit) / (samples[2].move - samples[1].move);
    const double curvature = (right - left) / (samples[2].move - samples[0].move);
    if (!(curvature > 0))
        return (struct descent){0};
    const double move = (samples[0].move + samples[1].move - left / curvature) / 2;
    /* A parabola may dip far below what is there. */
    const double least = fmax(samples[1].misfit - curvature * pow(move - samples[1].move, 2),
                              samples[1].misfit / 100);
    return (struct descent){.move = move,
                            .gain = 1 - least / misfit,
                            .rise = curvature * step * step / least,
                            .width = sqrt(least / curvature)};
}

status descent_run(struct level *level, const struct pose *pose, enum pose_number number,
                   double misfit, struct descent *descent) {
    const double step = first_step * change_of_a_pixel(level, number);
    struct line_search search = {
        .level = level, .pose = pose, .number = number, .samples[1].misfit = misfit};
    status result = sample_at(&search, 0, -step);
    if (!result)
        result = sample_at(&search, 2, step);
    for (int i = 0; i < MOST_STEPS && !result && !search.is_out_of_reach && !is_bracketed(&search);
         i++)
        result = step_downhill(&search);
    *descent = (struct descent){0};
    if (!result && !search.is_out_of_reach && is_bracketed(&search))
        *descent = conclude(search.samples, misfit, step);
    return result;
}
