#include "particles/refine/climber.h"

/* Images differ in contrast by about this share, as the ice does in thickness. */
static const double amplitude_deviation = 0.2;
/* Radians. No peak counts as wider than this, which also damps steps that the image leaves open. */
static const double widest_peak = 0.3;
/* A climber is done when a step would add less to its score than this, or than that share of the
 * section's power. */
static const double least_gain = 0.15, least_gain_share = 1e-5;
/* A peak reaches so many of its standard deviations, and then so many radians of phase further. */
static const double peak_deviations = 2, peak_phase = 0.1;

static void keep_within_limit(struct fine_pose *pose, const struct pose_prior *prior) {
    for (int axis = 0; axis < 2; axis++) {
        const double middle = prior->anchor.origin[axis];
        pose->origin[axis] = (float)fmin(fmax(pose->origin[axis], middle - prior->max_shift),
                                         middle + prior->max_shift);
    }
}

struct climber climber_at(const struct fine_pose *pose, const struct pose_prior *prior) {
    struct climber climber = {.next = *pose, .score = -INFINITY};
    keep_within_limit(&climber.next, prior);
    climber.pose = climber.next;
    for (int i = 0; i < MOVES; i++)
        climber.root[i][i] = 1 / widest_peak;
    return climber;
}

/* Replaces the lower triangle of a positive definite matrix by its Cholesky factor. */
static void factorise(double m[MOVES][MOVES]) {
    for (int i = 0; i < MOVES; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = m[i][j];
            for (int k = 0; k < j; k++)
                rest -= m[i][k] * m[j][k];
            m[i][j] = j < i ? rest / m[j][j] : sqrt(fmax(rest, 1e-6 * m[i][i]));
        }
    }
}

static struct move divided_by_root(const struct climber *climber, struct move move) {
    for (int i = 0; i < MOVES; i++) {
        for (int j = 0; j < i; j++)
            move.by[i] -= climber->root[i][j] * move.by[j];
        move.by[i] /= climber->root[i][i];
    }
    return move;
}

static struct move divided_by_transpose(const struct climber *climber, struct move move) {
    for (int i = MOVES - 1; i >= 0; i--) {
        for (int j = i + 1; j < MOVES; j++)
            move.by[i] -= climber->root[j][i] * move.by[j];
        move.by[i] /= climber->root[i][i];
    }
    return move;
}

/* The square of a move's length, in standard deviations of the peak. */
static double squared_deviations(const struct climber *climber, struct move move) {
    double sum = 0;
    for (int j = 0; j < MOVES; j++) {
        double along = 0;
        for (int i = j; i < MOVES; i++)
            along += climber->root[i][j] * move.by[i];
        sum += along * along;
    }
    return sum;
}

static double prior_precision(const struct pose_prior *prior, int move) {
    const double deviation = move < TURNS ? prior->turn_deviation : prior->origin_deviation;
    return 1 / (deviation * deviation);
}

/* Sets the curvature, and gives the slope. */
static struct move fit_parabola(struct climber *climber, const float *sums, double amplitude,
                                const struct pose_prior *prior, struct move away) {
    struct move slope;
    for (int i = 0; i < MOVES; i++) {
        slope.by[i] =
            amplitude * sums[SUM_CROSS_SLOPES + i] - prior_precision(prior, i) * away.by[i];
        if (i < TURNS)
            slope.by[i] -= amplitude * amplitude * sums[SUM_POWER_SLOPES + i];
        for (int j = 0; j <= i; j++)
            climber->root[i][j] =
                amplitude * amplitude * sums[SUM_CURVATURES + i * (i + 1) / 2 + j];
        climber->root[i][i] += prior_precision(prior, i) + 1 / (widest_peak * widest_peak);
    }
    factorise(climber->root);
    return slope;
}

/* The step went too far. The next goes a third of the way. */
static void retreat(struct climber *climber) {
    const struct move way = fine_pose_way(&climber->pose, &climber->next);
    climber->next = fine_pose_moved(&climber->pose, move_scaled(way, 1.0 / 3));
    climber->gain /= 3;
}

static void advance(struct climber *climber, struct move slope, const struct pose_prior *prior,
                    double reach) {
    const struct move step = divided_by_transpose(climber, divided_by_root(climber, slope));
    const double length = squared_deviations(climber, step);
    /* The parabola holds while the phases change by less than a radian on average. */
    const double share =
        fmin(fmin(1, reach / move_angle(step)), sqrt((1 + climber->power / 2) / length));
    climber->gain = length * share * (1 - share / 2);
    climber->next = fine_pose_moved(&climber->pose, move_scaled(step, share));
    keep_within_limit(&climber->next, prior);
}

void climber_step(struct climber *climber, const struct trial_sums *sums,
                  const struct pose_prior *prior, double reach) {
    const double cross = sums->values[SUM_CROSS];
    const double power = sums->values[SUM_POWER];
    const double precision = 1 / (amplitude_deviation * amplitude_deviation);
    const double amplitude = fmax(0, (cross + precision) / (power + precision));
    const struct move away = fine_pose_way(&prior->anchor, &climber->next);
    double score = amplitude * (cross - amplitude * power / 2) -
                   precision * (amplitude - 1) * (amplitude - 1) / 2;
    for (int i = 0; i < MOVES; i++)
        score -= prior_precision(prior, i) * away.by[i] * away.by[i] / 2;
    if (score > climber->score) {
        climber->pose = climber->next;
        climber->score = score;
        climber->cross = cross;
        climber->power = power;
        advance(climber, fit_parabola(climber, sums->values, amplitude, prior, away), prior, reach);
    } else {
        retreat(climber);
    }
    climber->is_done = !(climber->gain > fmax(least_gain, least_gain_share * climber->power));
}

double climber_evidence(const struct climber *climber) {
    double narrowness = 1;
    for (int i = 0; i < MOVES; i++)
        narrowness *= climber->root[i][i];
    return climber->score + fmin(climber->gain, 1) - log(narrowness);
}

bool climber_covers(const struct climber *climber, const struct fine_pose *pose) {
    if (fine_pose_cosine(&climber->next, pose) < cos(2 * widest_peak))
        return false;
    const double length = squared_deviations(climber, fine_pose_way(&climber->next, pose));
    return length < peak_deviations * peak_deviations + peak_phase * peak_phase * climber->power;
}

double climber_accuracy(const struct climber *climber) {
    double variance = 0;
    for (int i = 0; i < MOVES; i++) {
        struct move unit = {{0}};
        unit.by[i] = 1;
        variance += pow(move_angle(divided_by_transpose(climber, unit)), 2);
    }
    return sqrt(variance);
}
