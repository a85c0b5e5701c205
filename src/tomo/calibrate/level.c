#include "tomo/calibrate/level.h"

#include "core/clock.h"
#include "core/memory.h"

#include <stdlib.h>

enum { HIGH_PASS_REACH = 5 };
/* Pixels at the detector's edges that the Gaussian sees from one side only. */
static const double rim = 1.5;
/* Of the width, at each side. The edge goes on there, so that the slices have room for the parts of
 * a wide sample that only some views see. */
static const double padding_in_air = 0.05;
static const double padding_of_wide_sample = 0.35;
/* As in a reconstruction, the halves of a turn are joined about an axis so far off the middle. */
static const double blending_offset = 1.0 / 8;
/* 2·√π: so many pixels along a line share their noise, after a Gaussian of one pixel. */
static const double noise_length = 3.55;
/* A misfit of this share of the signal is the methods' own, and tells nothing. */
static const double own_misfit = 1e-5;

static struct shift detector_size(const struct binned_scan *binned) {
    return (struct shift){.columns = binned->grid.columns * binned->bin,
                          .rows = binned->grid.rows * binned->row_bin};
}

/* From the pixels of a grid that covers the detector to the detector's own. */
static struct frame_map covering(const struct binned_scan *binned, struct grid grid) {
    const struct shift size = detector_size(binned);
    const struct shift scale = {.columns = size.columns / grid.columns,
                                .rows = size.rows / grid.rows};
    return frame_map_scaling(
        (struct shift){.columns = (scale.columns - 1) / 2, .rows = (scale.rows - 1) / 2}, scale);
}

/* From a detector that is turned upright about its middle to the real one. */
static struct frame_map turning(const struct binned_scan *binned, double roll) {
    const struct pose upright = {.numbers[POSE_AXIS] = (detector_size(binned).columns - 1) / 2};
    struct pose rolled = upright;
    rolled.numbers[POSE_ROLL] = roll;
    return frame_map_chain(frame_map_inverse(pose_map(&upright, &binned->scan, (struct shift){0})),
                           pose_map(&rolled, &binned->scan, (struct shift){0}));
}

/* Rays of a cone pass through slices above and below those that are level with their rows. */
static int row_padding(const struct level *level, double plane) {
    const struct round_trip_setup *window = &level->window;
    if (window->source == 0 || level->grid.rows == 1)
        return 0;
    const double farthest = level->grid.rows / 2.0 + fabs(plane) / level->scale.rows;
    return (int)ceil(fmin(0.35 * farthest * window->size / window->source, level->grid.rows / 4.0));
}

static void choose_window(struct level *level, const struct pose *pose) {
    const struct binned_scan *binned = level->binned;
    const struct grid grid = level->grid;
    const struct shift usual = shifts_mean(pose->shifts, grid.frames);
    const struct frame_map to_grid =
        frame_map_chain(pose_map(pose, &binned->scan, usual), level->from_detector);
    const double offset = to_grid.origin.columns - (grid.columns - 1) / 2.0;
    const double source = scan_source_pixels(&binned->scan) / level->scale.columns;
    /* A short scan has no views for a wider fan. */
    const bool pads = source == 0 || binned->is_full_turn;
    const double share = binned->is_enclosed ? padding_in_air : padding_of_wide_sample;
    const int padding = pads ? (int)ceil(share * grid.columns) : 0;
    struct round_trip_setup *window = &level->window;
    *window = (struct round_trip_setup){
        .frames = {.columns = grid.columns + 2 * padding, .frames = grid.frames},
        .source = source,
        .aspect = level->scale.rows / level->scale.columns,
        .axis = to_grid.origin.columns + padding,
        .size = grid.columns + 2 * padding + 2 * (int)fmin(fabs(offset), grid.columns / 2.0),
        .blends = binned->is_full_turn && fabs(offset) > blending_offset * grid.columns};
    if (source > 0)
        window->size = (int)fmin(window->size, 1.8 * source);
    /* The halves are blended over the columns that were measured from both sides. */
    if (window->blends) {
        window->frames.columns -= padding;
        window->axis -= offset < 0 ? padding : 0;
    }
    const int above = row_padding(level, pose->numbers[POSE_CENTRAL_PLANE]);
    window->frames.rows = grid.rows + 2 * above;
    const struct shift first = {.columns = -window->axis * level->scale.columns,
                                .rows = -(above + to_grid.origin.rows) * level->scale.rows};
    level->to_straight = frame_map_scaling(first, level->scale);
}

static void carve_arrays(struct level *level, struct carver *carver) {
    const struct grid window = level->window.frames;
    const int64_t pixels = (int64_t)window.rows * window.columns;
    level->angles = carve(carver, window.frames, sizeof(double));
    level->frames = carve(carver, grid_size(level->grid), sizeof(float));
    level->residual = carve(carver, grid_size(window), sizeof(float));
    level->model = carve(carver, grid_size(window), sizeof(float));
    level->weights = carve(carver, pixels, sizeof(float));
    level->variances = carve(carver, pixels, sizeof(float));
    level->signals = carve(carver, pixels, sizeof(float));
    level->lines =
        carve(carver, larger(window.frames, window.rows) * window.columns, sizeof(float));
}

/* Interpolation takes away some noise, most of it midway between pixels. So that no pose gains by
 * that, each view's pixels lie differently. These irrational steps spread them most evenly. */
static struct shift offset_of_view(const struct level *level, int view) {
    struct shift offset = {.columns = remainder(0.7548776662 * view, 1)};
    if (level->grid.rows > 1)
        offset.rows = remainder(0.5698402910 * view, 1);
    return offset;
}

/* Each thread has room for shrinking, and then for a turned frame. */
static int64_t shrinking_floats(const struct level *level) {
    const struct grid binned = level->binned->grid;
    return frame_shrink_floats(binned, level->grid) + (int64_t)binned.rows * binned.columns;
}

/* A long pixel that lay askew to the axis would pass for a roll, so its frames are turned first. */
static double roll_to_undo(struct shift scale, const struct pose *pose) {
    const bool is_square = fabs(scale.rows / scale.columns - 1) < 0.05;
    return is_square ? 0 : pose->numbers[POSE_ROLL];
}

static status shrink_frames(const struct level *level, double roll) {
    const struct binned_scan *binned = level->binned;
    const int threads = level->workshop.device->threads;
    float *room = memory_zeroed(threads * shrinking_floats(level), sizeof *room);
    if (!room)
        return fail_memory("calibrating");
    const struct frame_map to_detector = covering(binned, binned->grid);
    const struct frame_map turn = frame_map_chain(
        frame_map_chain(to_detector, turning(binned, roll)), frame_map_inverse(to_detector));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) {
        float *own = room + thread * shrinking_floats(level);
        const struct host_frame turned =
            host_frame_of(binned->grid, own + frame_shrink_floats(binned->grid, level->grid), 0);
        for (int view = thread; view < level->grid.frames; view += threads) {
            const struct host_frame frame = host_frame_of(binned->grid, binned->values, view);
            if (roll != 0)
                frame_warp(frame, &turn, turned);
            frame_shrink(roll != 0 ? turned : frame, offset_of_view(level, view), own,
                         host_frame_of(level->grid, level->frames, view));
        }
    }
    free(room);
    return STATUS_OK;
}

static bool is_inside(struct shift pixel, struct grid grid, struct shift margin) {
    const bool in_rows = fabs(pixel.rows - (grid.rows - 1) / 2.0) < grid.rows / 2.0 - margin.rows;
    return (in_rows || grid.rows == 1) &&
           fabs(pixel.columns - (grid.columns - 1) / 2.0) < grid.columns / 2.0 - margin.columns;
}

/* The pixels that nearly all views measure, and that the level has kept. */
static void mark_measured(const struct level *level, const struct pose *pose) {
    const struct grid grid = level->grid;
    const struct grid window = level->window.frames;
    const struct frame_map to_detector =
        frame_map_chain(level->to_straight, pose_map(pose, &level->binned->scan,
                                                     shifts_mean(pose->shifts, grid.frames)));
    const struct frame_map to_grid = frame_map_chain(to_detector, level->from_detector);
    const struct frame_map to_unturned =
        frame_map_chain(to_detector, frame_map_inverse(covering(level->binned, grid)));
    const struct shift spread = shifts_spread(pose->shifts, grid.frames);
    const struct shift margin = {.columns = rim + 1.5 * spread.columns / level->scale.columns,
                                 .rows = rim + 1.5 * spread.rows / level->scale.rows};
    for (int row = 0; row < window.rows; row++) {
        for (int column = 0; column < window.columns; column++) {
            const struct shift pixel = {.columns = column, .rows = row};
            level->weights[row * window.columns + column] =
                (float)(is_inside(frame_map_point(&to_grid, pixel), grid, margin) &&
                        is_inside(frame_map_point(&to_unturned, pixel), grid, margin));
        }
    }
}

static status take_memory(struct level *level, bool *fits) {
    const struct workshop *workshop = &level->workshop;
    struct carver measure = {0};
    carve_arrays(level, &measure);
    struct need need = {.host = carved_bytes(&measure) + workshop->device->threads *
                                                             shrinking_floats(level) *
                                                             (int64_t)sizeof(float)};
    level->window.angles = level->binned->scan.angles;
    const status result = round_trip_bytes(workshop->device, &level->window, &need.device);
    if (result)
        return result;
    *fits = budget_fits(workshop->budget, need);
    if (!*fits)
        return budget_check(workshop->budget, need, "--calibrate");
    level->block_bytes = carved_bytes(&measure);
    level->block = memory_map(level->block_bytes);
    if (!level->block)
        return fail_memory("calibrating");
    carve_arrays(level, &(struct carver){.block = level->block});
    return STATUS_OK;
}

status level_create(const struct binned_scan *binned, struct workshop workshop, struct grid grid,
                    const struct pose *pose, struct level *level, bool *fits) {
    const struct frame_map cover = covering(binned, grid);
    const struct shift scale = {.columns = cover.column_step.columns,
                                .rows = cover.row_step.rows * scan_pixel_aspect(&binned->scan)};
    const double roll = roll_to_undo(scale, pose);
    *fits = true;
    *level = (struct level){.binned = binned,
                            .workshop = workshop,
                            .scale = scale,
                            .grid = grid,
                            .from_detector =
                                frame_map_inverse(frame_map_chain(cover, turning(binned, roll))),
                            .trip_plane = NAN};
    choose_window(level, pose);
    const status result = take_memory(level, fits);
    if (result)
        return result;
    for (int view = 0; view < grid.frames; view++)
        level->angles[view] = binned->scan.angles[view] * (pose->is_reversed ? -1 : 1);
    level->window.angles = level->angles;
    mark_measured(level, pose);
    return shrink_frames(level, roll);
}

void level_destroy(struct level *level) {
    round_trip_destroy(&level->trip);
    if (level->block)
        memory_unmap(level->block, level->block_bytes);
    *level = (struct level){0};
}

/* A single row is taken for a fan. */
static status aim_trip(struct level *level, double plane) {
    if (plane == level->trip_plane)
        return STATUS_OK;
    level->trip_plane = plane;
    if (level->grid.rows > 1)
        level->window.central_row = (plane - level->to_straight.origin.rows) / level->scale.rows;
    round_trip_destroy(&level->trip);
    return round_trip_create(level->workshop.device, &level->window, &level->trip);
}

static void straighten(const struct level *level, const struct pose *pose, float *frames) {
#pragma omp parallel for num_threads(level->workshop.device->threads)
    for (int view = 0; view < level->grid.frames; view++) {
        const struct frame_map to_detector = frame_map_chain(
            level->to_straight, pose_map(pose, &level->binned->scan, pose->shifts[view]));
        struct frame_map to_grid = frame_map_chain(to_detector, level->from_detector);
        const struct shift offset = offset_of_view(level, view);
        to_grid.origin.columns -= offset.columns;
        to_grid.origin.rows -= offset.rows;
        frame_warp(host_frame_of(level->grid, level->frames, view), &to_grid,
                   host_frame_of(level->window.frames, frames, view));
    }
}

/* The residual holds the data at first. */
static void subtract_model(const struct level *level) {
    const struct grid window = level->window.frames;
#pragma omp parallel for num_threads(level->workshop.device->threads)
    for (int view = 0; view < window.frames; view++) {
        const struct host_frame residual = host_frame_of(window, level->residual, view);
        const struct host_frame model = host_frame_of(window, level->model, view);
        float *line = level->lines + (int64_t)view * window.columns;
        for (int pixel = 0; pixel < window.rows * window.columns; pixel++)
            residual.values[pixel] -= model.values[pixel];
        if (level->keeps_slow)
            continue;
        frame_high_pass(residual, HIGH_PASS_REACH, line);
        frame_high_pass(model, HIGH_PASS_REACH, line);
    }
}

/* Takes from a row of the residual its mean over the views, and measures what is left. */
static void remove_stripes(const struct level *level, int row) {
    const struct grid window = level->window.frames;
    const float share = 1 / (float)window.frames;
    float *means = level->lines + grid_place(window, 0, row, 0);
    float *variances = level->variances + grid_place(window, 0, row, 0);
    float *signals = level->signals + grid_place(window, 0, row, 0);
    for (int column = 0; column < window.columns; column++)
        means[column] = variances[column] = signals[column] = 0;
    for (int view = 0; view < window.frames; view++) {
        const float *residual = level->residual + grid_place(window, 0, row, view);
#pragma omp simd
        for (int column = 0; column < window.columns; column++)
            means[column] += share * residual[column];
    }
    for (int view = 0; view < window.frames; view++) {
        float *residual = level->residual + grid_place(window, 0, row, view);
        const float *model = level->model + grid_place(window, 0, row, view);
#pragma omp simd
        for (int column = 0; column < window.columns; column++) {
            const float data = model[column] + residual[column];
            residual[column] -= means[column];
            variances[column] += share * residual[column] * residual[column];
            signals[column] += share * data * data;
        }
    }
}

static int window_pixels(const struct level *level) {
    return level->window.frames.rows * level->window.frames.columns;
}

static double total_weight(const struct level *level) {
    double total = 0;
    for (int pixel = 0; pixel < window_pixels(level); pixel++)
        total += level->weights[pixel];
    return total;
}

/* It is never 0, so that it may divide. */
static double last_misfit(const struct level *level) {
    double sum = 1e-30;
    for (int pixel = 0; pixel < window_pixels(level); pixel++)
        sum +=
            level->weights[pixel] * (level->variances[pixel] + own_misfit * level->signals[pixel]);
    return sum;
}

status level_try(struct level *level, const struct pose *pose, double *misfit) {
    if (stop_is_requested(level->workshop.observer))
        return stop_now();
    status result = aim_trip(level, pose->numbers[POSE_CENTRAL_PLANE]);
    if (result)
        return result;
    straighten(level, pose, level->residual);
    const double began = clock_seconds();
    result = round_trip_run(&level->trip, level->residual, level->model);
    level->device_seconds += clock_seconds() - began;
    if (result)
        return result;
    subtract_model(level);
#pragma omp parallel for num_threads(level->workshop.device->threads)
    for (int row = 0; row < level->window.frames.rows; row++)
        remove_stripes(level, row);
    *misfit = last_misfit(level);
    return STATUS_OK;
}

double level_reweigh(struct level *level) {
    const double usual = last_misfit(level) / fmax(1, total_weight(level));
    for (int pixel = 0; pixel < window_pixels(level); pixel++)
        level->weights[pixel] /= (float)(1 + level->variances[pixel] / (4 * usual));
    return last_misfit(level);
}

double level_chance_in_view(const struct level *level) {
    const double area = level->grid.rows > 1 ? noise_length * noise_length : noise_length;
    return area / fmax(area, total_weight(level));
}
