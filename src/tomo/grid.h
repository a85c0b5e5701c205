/* What the passes share: the arrays that they run over, and what they count. */
#ifndef TOMO_GRID_H
#define TOMO_GRID_H

#include "core/array.h"
#include "core/numbers.h"
#include "tomo/prepare/attenuation.h"

/* An array [frame][row][column]. A pass's formula gets x, y and z in that order of speed. */
struct grid {
    int columns, rows, frames;
};

FORMULA int64_t grid_place(struct grid grid, int x, int y, int z) {
    return ((int64_t)z * grid.rows + y) * grid.columns + x;
}

FORMULA int64_t grid_size(struct grid grid) {
    return grid_place(grid, 0, 0, grid.frames);
}

static inline struct array grid_array(struct grid grid, enum sample_type type, const void *data) {
    return array_dense(data, type, box_of_size(grid.frames, grid.rows, grid.columns));
}

FORMULA struct grid grid_of_box(struct box box) {
    const struct grid grid = {.columns = (int)range_length(box.columns),
                              .rows = (int)range_length(box.rows),
                              .frames = (int)range_length(box.frames)};
    return grid;
}

/* The most that a band of prepared projections holds. */
struct band_sizes {
    int64_t frames, rows;
    /* The frames that are worked on at once: all, or an even number, as they travel in pairs. */
    int64_t group;
};

/* The nearest index from 0 to length − 1. */
FORMULA int within(int index, int length) {
    if (index < 0)
        return 0;
    return index < length ? index : length - 1;
}

/* A formula gives the counter that its element adds to. The first ones are the pixel_faults. */
enum { COUNT_NOTHING = PIXEL_GOOD, COUNT_ZINGER = PIXEL_FAULTS, COUNT_CLIPPED, COUNTERS };

/* The value with count/2 below it. Counting needs no stores, and is quick for a few values. */
FORMULA float median_of(const float *values, int count) {
    for (int i = 0; i + 1 < count; i++) {
        int below = 0;
        int equal = 0;
        for (int j = 0; j < count; j++) {
            below += values[j] < values[i];
            equal += values[j] == values[i];
        }
        if (below <= count / 2 && count / 2 < below + equal)
            return values[i];
    }
    return values[count - 1];
}

/* Catmull and Rom's cubic, between the second and the third value. */
FORMULA float cubic_between(const float values[4], float t) {
    const float a = values[0];
    const float b = values[1];
    const float c = values[2];
    const float d = values[3];
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

#endif
