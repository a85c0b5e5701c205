#include "tomo/calibrate/frame_map.h"

#include "core/floats.h"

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

enum { TAPS = 4, RUN = 64 };

/* Along one axis, for a run of points: the first of their pixels, and the weights of all four. */
struct taps {
    int firsts[RUN];
    float weights[TAPS][RUN];
};

/* Lagrange's cubic through four pixels, which moves a smooth image by just the right amount. */
static inline void find_taps(double start, double step, int count, int length, struct taps *taps) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float kept = confined((float)(start + i * step), 0.0F, (float)(length - 1));
        const int whole = (int)kept;
        const float part = kept - (float)whole;
        const float inner = part * (part - 1) * (1.0F / 6);
        const float outer = (part + 1) * (part - 2) * 0.5F;
        taps->firsts[i] = whole - 1;
        taps->weights[0][i] = inner * (2 - part);
        taps->weights[1][i] = outer * (part - 1);
        taps->weights[2][i] = -outer * part;
        taps->weights[3][i] = inner * (part + 1);
    }
}

/* A point's four columns, each interpolated between its rows. Away from the sides they are
 * neighbours in memory, and make one vector. */
static inline void mix_rows(struct host_frame frame, int column, const struct taps *down, int point,
                            float mixed[TAPS]) {
    const int row = down->firsts[point];
    if (column >= 0 && column + TAPS <= frame.columns && row >= 0 && row + TAPS <= frame.rows) {
        const float *corner = frame.values + (int64_t)row * frame.columns + column;
#pragma omp simd
        for (int i = 0; i < TAPS; i++)
            mixed[i] = down->weights[0][point] * corner[i] +
                       down->weights[1][point] * corner[frame.columns + i] +
                       down->weights[2][point] * corner[2 * frame.columns + i] +
                       down->weights[3][point] * corner[3 * frame.columns + i];
        return;
    }
    for (int i = 0; i < TAPS; i++) {
        const float *pixels = frame.values + within(column + i, frame.columns);
        float sum = 0;
        for (int j = 0; j < TAPS; j++)
            sum += down->weights[j][point] * pixels[within(row + j, frame.rows) * frame.columns];
        mixed[i] = sum;
    }
}

VECTOR_CLONES static void warp_run(struct host_frame source, struct shift start, struct shift step,
                                   int count, float *values) {
    struct taps across, down;
    float mixed[RUN][TAPS];
    find_taps(start.columns, step.columns, count, source.columns, &across);
    find_taps(start.rows, step.rows, count, source.rows, &down);
    for (int i = 0; i < count; i++)
        mix_rows(source, across.firsts[i], &down, i, mixed[i]);
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] = across.weights[0][i] * mixed[i][0] + across.weights[1][i] * mixed[i][1] +
                    across.weights[2][i] * mixed[i][2] + across.weights[3][i] * mixed[i][3];
}

void frame_warp(struct host_frame source, const struct frame_map *map, struct host_frame target) {
    for (int row = 0; row < target.rows; row++)
        for (int column = 0; column < target.columns; column += RUN)
            warp_run(source, frame_map_point(map, (struct shift){.columns = column, .rows = row}),
                     map->column_step, (int)smaller(RUN, target.columns - column),
                     target.values + (int64_t)row * target.columns + column);
}

/* A Gaussian about the place `index` among `fewer` that cover the same as `length`. Gives the
 * pixels under it, whose weights sum to 1. Each follows from the last, without an exponential. */
static struct range bell_at(double index, int fewer, int length, float *weights) {
    const double sigma = (double)length / fewer;
    const double middle = (index + 0.5) * sigma - 0.5;
    const struct range pixels = {larger(0, (int64_t)ceil(middle - gaussian_reach * sigma)),
                                 smaller(length, (int64_t)(middle + gaussian_reach * sigma) + 1)};
    const double ratio_step = exp(-1 / (sigma * sigma));
    double ratio = exp((middle - (double)pixels.start - 0.5) / (sigma * sigma));
    double weight = 1;
    double total = 0;
    for (int64_t i = 0; i < range_length(pixels); i++) {
        weights[i] = (float)weight;
        total += weight;
        weight *= ratio;
        ratio *= ratio_step;
    }
    for (int64_t i = 0; i < range_length(pixels); i++)
        weights[i] *= (float)(1 / total);
    return pixels;
}

VECTOR_CLONES static void shrink_rows(struct host_frame source, double offset, float *weights,
                                      struct host_frame target) {
    for (int row = 0; row < target.rows; row++) {
        const struct range bell = bell_at(row + offset, target.rows, source.rows, weights);
        float *line = target.values + (int64_t)row * target.columns;
        memset(line, 0, (size_t)target.columns * sizeof *line);
        for (int64_t i = 0; i < range_length(bell); i++)
            add_multiple(line, source.values + (bell.start + i) * source.columns, weights[i],
                         target.columns);
    }
}

static void shrink_columns(struct host_frame source, double offset, float *weights,
                           struct host_frame target) {
    for (int column = 0; column < target.columns; column++) {
        const struct range bell = bell_at(column + offset, target.columns, source.columns, weights);
        for (int64_t row = 0; row < target.rows; row++)
            target.values[row * target.columns + column] =
                dot_product(weights, source.values + row * source.columns + bell.start,
                            (int)range_length(bell));
    }
}

int64_t frame_shrink_floats(struct grid source, struct grid target) {
    return larger(source.columns, source.rows) + (int64_t)target.rows * source.columns;
}

void frame_shrink(struct host_frame source, struct shift offset, float *room,
                  struct host_frame target) {
    const struct host_frame between = {.columns = source.columns,
                                       .rows = target.rows,
                                       .values = room + larger(source.columns, source.rows)};
    shrink_rows(source, offset.rows, room, between);
    shrink_columns(between, offset.columns, room, target);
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
