#include "tomo/calibrate/frame_map.h"

#include <string.h>

/* In σ. */
static const double gaussian_reach = 3.5;

struct frame_map frame_map_scaling(struct shift origin, struct shift scale) {
    return (struct frame_map){.origin = origin,
                              .column_step = {.columns = scale.columns},
                              .row_step = {.rows = scale.rows}};
}

struct shift frame_map_step(const struct frame_map *map, struct shift step) {
    return (struct shift){
        .columns = step.columns * map->column_step.columns + step.rows * map->row_step.columns,
        .rows = step.columns * map->column_step.rows + step.rows * map->row_step.rows};
}

struct shift frame_map_point(const struct frame_map *map, struct shift point) {
    const struct shift step = frame_map_step(map, point);
    return (struct shift){.columns = map->origin.columns + step.columns,
                          .rows = map->origin.rows + step.rows};
}

struct frame_map frame_map_chain(struct frame_map first, struct frame_map second) {
    return (struct frame_map){.origin = frame_map_point(&second, first.origin),
                              .column_step = frame_map_step(&second, first.column_step),
                              .row_step = frame_map_step(&second, first.row_step)};
}

struct frame_map frame_map_inverse(struct frame_map map) {
    const struct shift across = map.column_step;
    const struct shift down = map.row_step;
    const double area = across.columns * down.rows - down.columns * across.rows;
    struct frame_map inverse = {
        .column_step = {.columns = down.rows / area, .rows = -across.rows / area},
        .row_step = {.columns = -down.columns / area, .rows = across.columns / area}};
    inverse.origin = frame_map_step(
        &inverse, (struct shift){.columns = -map.origin.columns, .rows = -map.origin.rows});
    return inverse;
}

struct taps {
    int places[4];
    float weights[4];
};

/* Lagrange's cubic through four pixels, which moves a smooth image by just the right amount. */
static inline struct taps taps_at(float position, int length) {
    const float kept = confined(position, 0.0F, (float)(length - 1));
    const int whole = (int)kept;
    const float part = kept - (float)whole;
    const float inner = part * (part - 1) * (1.0F / 6);
    const float outer = (part + 1) * (part - 2) * 0.5F;
    return (struct taps){
        .places = {within(whole - 1, length), whole, within(whole + 1, length),
                   within(whole + 2, length)},
        .weights = {inner * (2 - part), outer * (part - 1), -outer * part, inner * (part + 1)}};
}

static inline float interpolate(struct host_frame frame, float column, float row) {
    const struct taps across = taps_at(column, frame.columns);
    const struct taps down = taps_at(row, frame.rows);
    float sum = 0;
    for (int j = 0; j < 4; j++) {
        const float *line = frame.values + (int64_t)down.places[j] * frame.columns;
        float along = 0;
        for (int i = 0; i < 4; i++)
            along += across.weights[i] * line[across.places[i]];
        sum += down.weights[j] * along;
    }
    return sum;
}

void frame_warp(struct host_frame source, const struct frame_map *map, struct host_frame target) {
    for (int row = 0; row < target.rows; row++) {
        const struct shift first = frame_map_point(map, (struct shift){.rows = row});
        float *line = target.values + (int64_t)row * target.columns;
        for (int column = 0; column < target.columns; column++)
            line[column] =
                interpolate(source, (float)(first.columns + column * map->column_step.columns),
                            (float)(first.rows + column * map->column_step.rows));
    }
}

/* The weights of a Gaussian from one pixel to the next, without an exponential for each. */
struct bell {
    struct range pixels;
    double weight, ratio, ratio_step;
};

/* About the place `index` among `fewer` that cover the same as `length`. */
static struct bell bell_at(double index, int fewer, int length) {
    const double sigma = (double)length / fewer;
    const double middle = (index + 0.5) * sigma - 0.5;
    const int64_t first = larger(0, (int64_t)ceil(middle - gaussian_reach * sigma));
    const int64_t stop = smaller(length, (int64_t)(middle + gaussian_reach * sigma) + 1);
    return (struct bell){.pixels = {first, stop},
                         .weight = 1,
                         .ratio = exp((middle - (double)first - 0.5) / (sigma * sigma)),
                         .ratio_step = exp(-1 / (sigma * sigma))};
}

static double bell_next(struct bell *bell) {
    const double weight = bell->weight;
    bell->weight *= bell->ratio;
    bell->ratio *= bell->ratio_step;
    return weight;
}

/* Gives the sum of the weights. */
static double add_rows(struct host_frame source, struct bell bell, float *line) {
    memset(line, 0, (size_t)source.columns * sizeof *line);
    double total = 0;
    for (int64_t row = bell.pixels.start; row < bell.pixels.stop; row++) {
        const float weight = (float)bell_next(&bell);
        total += weight;
#pragma omp simd
        for (int column = 0; column < source.columns; column++)
            line[column] += weight * source.values[row * source.columns + column];
    }
    return total;
}

static double mean_under(struct bell bell, const float *line) {
    double sum = 0;
    double total = 0;
    for (int64_t column = bell.pixels.start; column < bell.pixels.stop; column++) {
        const double weight = bell_next(&bell);
        total += weight;
        sum += weight * line[column];
    }
    return sum / total;
}

void frame_shrink(struct host_frame source, struct shift offset, float *line,
                  struct host_frame target) {
    for (int row = 0; row < target.rows; row++) {
        const double total =
            add_rows(source, bell_at(row + offset.rows, target.rows, source.rows), line);
        for (int column = 0; column < target.columns; column++) {
            const struct bell bell =
                bell_at(column + offset.columns, target.columns, source.columns);
            target.values[row * target.columns + column] = (float)(mean_under(bell, line) / total);
        }
    }
}

void frame_high_pass(struct host_frame frame, int reach, float *line) {
    const double share = 1.0 / (2 * reach + 1);
    for (int row = 0; row < frame.rows; row++) {
        float *values = frame.values + (int64_t)row * frame.columns;
        memcpy(line, values, (size_t)frame.columns * sizeof *line);
        double sum = 0;
        for (int column = -reach; column <= reach; column++)
            sum += line[within(column, frame.columns)];
        for (int column = 0; column < frame.columns; column++) {
            values[column] -= (float)(sum * share);
            sum += (double)line[within(column + reach + 1, frame.columns)] -
                   line[within(column - reach, frame.columns)];
        }
    }
}
