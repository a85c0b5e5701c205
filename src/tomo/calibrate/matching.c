#include "tomo/calibrate/matching.h"

#include "core/memory.h"

#include <stdlib.h>

/* The gradient tells nothing of a move that is longer, in the level's pixels. */
static const double longest_move = 1.5;

/* An outline is trusted if matching leaves under this share of its misfit, or if it is no more
 * than so many times that of the detail, as with noise. */
static const double mended_outline = 0.7;
static const double noisy_outline = 2.5;

struct pace {
    int most_rounds;
    double longest_stride;
    double least_move; /* a round that would move the views by less is not made */
    bool moves_axis;
};

/* Shifts that change slowly from view to view show only in the coarse outline of the sample.
 * Without that, more rounds would only let them wander. */
static const struct pace for_detail = {.most_rounds = 5, .longest_stride = 2, .least_move = 0.002};
static const struct pace for_outline = {
    .most_rounds = 14, .longest_stride = 12, .least_move = 0.001, .moves_axis = true};

/* A view that lies e pixels off has the residual −e·gradient. These are the sums of its least
 * squares. */
struct view_sums {
    struct shift pull;      /* −residual·gradient */
    struct shift stiffness; /* gradient² */
    double coupling;        /* the product of the gradient's parts */
    double damping;         /* the part of each stiffness that is not the gradient's */
};

static struct view_sums sum_view(const struct level *level, int view) {
    const struct grid window = level->window.frames;
    const float *model = host_frame_of(window, level->model, view).values;
    const float *residual = host_frame_of(window, level->residual, view).values;
    struct view_sums sums = {0};
    for (int row = 0; row < window.rows; row++) {
        const float *above = model + grid_place(window, 0, within(row - 1, window.rows), 0);
        const float *below = model + grid_place(window, 0, within(row + 1, window.rows), 0);
        for (int column = 1; column + 1 < window.columns; column++) {
            const int pixel = row * window.columns + column;
            const double weight = level->weights[pixel];
            const double across = (model[pixel + 1] - model[pixel - 1]) / 2;
            const double down = (below[column] - above[column]) / 2;
            sums.pull.columns -= weight * across * residual[pixel];
            sums.pull.rows -= weight * down * residual[pixel];
            sums.stiffness.columns += weight * across * across;
            sums.stiffness.rows += weight * down * down;
            sums.coupling += weight * across * down;
        }
    }
    /* So that a view stays in place along a rod, and if it is blank. */
    sums.damping = 1e-3 * (sums.stiffness.columns + sums.stiffness.rows) + 1e-30;
    sums.stiffness.columns += sums.damping;
    sums.stiffness.rows += sums.damping;
    return sums;
}

/* Over the views, along one axis. Each counts by its stiffness. */
struct axis_sums {
    double stiffness, squares, jumps;
    double last_move;
};

static void add_view(double pull, double stiffness, struct axis_sums *sums) {
    const double move = pull / stiffness;
    if (sums->stiffness > 0)
        sums->jumps += stiffness * pow(move - sums->last_move, 2) / 2;
    sums->stiffness += stiffness;
    sums->squares += stiffness * move * move;
    sums->last_move = move;
}

static struct prospect prospect_of(struct axis_sums sums, double damping, double misfit_of_all) {
    return (struct prospect){.rise = (sums.stiffness - damping) / misfit_of_all,
                             .gain = sums.squares / misfit_of_all,
                             .size = sqrt(sums.squares / sums.stiffness),
                             .jitter = sqrt(fmin(sums.jumps, sums.squares) / sums.stiffness)};
}

struct matching_outlook matching_look(const struct level *level, double misfit) {
    enum { GROUP = 256 };
    const int count = level->grid.frames;
    struct axis_sums columns = {0};
    struct axis_sums rows = {0};
    double damping = 0;
    for (int first = 0; first < count; first += GROUP) {
        const int length = (int)smaller(GROUP, count - first);
        struct view_sums sums[GROUP];
#pragma omp parallel for num_threads(level->workshop.device->threads)
        for (int i = 0; i < length; i++)
            sums[i] = sum_view(level, first + i);
        for (int i = 0; i < length; i++) {
            add_view(sums[i].pull.columns, sums[i].stiffness.columns, &columns);
            add_view(sums[i].pull.rows, sums[i].stiffness.rows, &rows);
            damping += sums[i].damping;
        }
    }
    return (struct matching_outlook){.columns = prospect_of(columns, damping, count * misfit),
                                     .rows = prospect_of(rows, damping, count * misfit)};
}

static struct shift solve_view(struct view_sums sums, struct shift_axes axes) {
    const double coupling = axes.columns && axes.rows ? sums.coupling : 0;
    const double determinant = sums.stiffness.columns * sums.stiffness.rows - coupling * coupling;
    struct shift move = {0};
    if (axes.columns)
        move.columns =
            (sums.pull.columns * sums.stiffness.rows - sums.pull.rows * coupling) / determinant;
    if (axes.rows)
        move.rows =
            (sums.pull.rows * sums.stiffness.columns - sums.pull.columns * coupling) / determinant;
    return move;
}

struct rounds {
    struct pace pace;
    struct shift_axes axes;
    int count;                  /* of views */
    struct shift *moves, *last; /* that this round and the one before propose */
    struct shift *best;         /* the shifts with the least misfit so far */
    double stride;              /* how many times its proposal a round goes */
};

/* Moves of the whole sample change no misfit, and would only wander. One of the axis does. */
static void propose(const struct level *level, const struct rounds *rounds) {
    struct shift *moves = rounds->moves;
    const int count = rounds->count;
#pragma omp parallel for num_threads(level->workshop.device->threads)
    for (int view = 0; view < count; view++)
        moves[view] = solve_view(sum_view(level, view), rounds->axes);
    const double of_axis = shifts_remove_rigid(moves, level->angles, count).columns;
    for (int view = 0; view < count && rounds->pace.moves_axis; view++)
        moves[view].columns += of_axis;
}

static double product(const struct shift *first, const struct shift *second, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += first[i].columns * second[i].columns + first[i].rows * second[i].rows;
    return sum;
}

/* The voxels follow an error that neighbouring views share, so only a part of it shows. Barzilai
 * and Borwein's stride makes up for that, from how much of the last proposal is still there. */
static double next_stride(const struct rounds *rounds) {
    const double before = product(rounds->last, rounds->last, rounds->count);
    const double both = product(rounds->last, rounds->moves, rounds->count);
    const double now = product(rounds->moves, rounds->moves, rounds->count);
    const double stride = rounds->stride * (before - both) / (before - 2 * both + now + 1e-30);
    return fmin(fmax(stride, 0.7), rounds->pace.longest_stride);
}

static double limited(double move) {
    return fmin(fmax(move, -longest_move), longest_move);
}

static void move_views(const struct level *level, const struct rounds *rounds,
                       const struct pose *pose) {
    const double aspect = scan_pixel_aspect(&level->binned->scan);
    for (int view = 0; view < rounds->count; view++) {
        const struct shift move = rounds->moves[view];
        pose->shifts[view].columns += limited(rounds->stride * move.columns) * level->scale.columns;
        pose->shifts[view].rows += limited(rounds->stride * move.rows) * level->scale.rows / aspect;
    }
}

static status run_rounds(struct level *level, const struct pose *pose, struct rounds *rounds,
                         double *misfit) {
    const size_t bytes = (size_t)rounds->count * sizeof(struct shift);
    double least = *misfit;
    memcpy(rounds->best, pose->shifts, bytes);
    for (int round = 0; round < rounds->pace.most_rounds; round++) {
        propose(level, rounds);
        const double size =
            sqrt(product(rounds->moves, rounds->moves, rounds->count) / rounds->count);
        if (size < rounds->pace.least_move)
            break;
        rounds->stride = round > 0 ? next_stride(rounds) : 0.9;
        move_views(level, rounds, pose);
        memcpy(rounds->last, rounds->moves, bytes);
        const status result = level_try(level, pose, misfit);
        if (result)
            return result;
        if (*misfit < least) {
            least = *misfit;
            memcpy(rounds->best, pose->shifts, bytes);
        }
    }
    if (*misfit == least)
        return STATUS_OK;
    memcpy(pose->shifts, rounds->best, bytes);
    return level_try(level, pose, misfit);
}

/* Beam hardening and scatter change the outline too, so its shifts stay only if they explain
 * it, and the detail agrees. `earlier` has room for the shifts. */
static status match_outline(struct level *level, const struct pose *pose, struct rounds *rounds,
                            struct shift *earlier, double *misfit) {
    const size_t bytes = (size_t)rounds->count * sizeof(struct shift);
    const double tolerated = *misfit * (1 + level_chance_in_view(level));
    memcpy(earlier, pose->shifts, bytes);
    rounds->pace = for_outline;
    level->keeps_slow = true;
    status result = level_try(level, pose, misfit);
    const double before = *misfit;
    if (!result)
        result = run_rounds(level, pose, rounds, misfit);
    level->keeps_slow = false;
    const bool is_trusted = *misfit < fmax(mended_outline * before, noisy_outline * tolerated);
    if (!result && is_trusted)
        result = level_try(level, pose, misfit);
    if (result || (is_trusted && *misfit <= tolerated))
        return result;
    memcpy(pose->shifts, earlier, bytes);
    return level_try(level, pose, misfit);
}

status matching_run(struct level *level, struct shift_axes axes, bool uses_outline,
                    const struct pose *pose, double *misfit) {
    const int64_t count = level->grid.frames;
    struct shift *lists = memory_zeroed(4 * count, sizeof *lists);
    if (!lists)
        return fail_memory("calibrating");
    struct rounds rounds = {.pace = for_detail,
                            .axes = axes,
                            .count = (int)count,
                            .moves = lists,
                            .last = lists + count,
                            .best = lists + 2 * count};
    status result = run_rounds(level, pose, &rounds, misfit);
    if (!result && uses_outline)
        result = match_outline(level, pose, &rounds, lists + 3 * count, misfit);
    free(lists);
    return result;
}
