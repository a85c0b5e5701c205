/* The formulas of stripe removal; rings.c gives their order, and share/doc/cleaning.md the reasons.
 *
 * All but the first and the last work on sinograms whose projections are averaged in a few blocks,
 * [block][row][column]. A result that holds for all blocks is kept once, as block 0. */
#ifndef TOMO_PREPARE_RING_PASSES_H
#define TOMO_PREPARE_RING_PASSES_H

#include "tomo/grid.h"

enum { RING_BLOCKS = 32, RING_MOST_HALF = 124, RING_SLOPE_SAMPLES = 15 };

/* An index beyond the ends comes back as in a mirror. */
FORMULA int reflected(int index, int length) {
    const int past_end = index < length ? index : 2 * (length - 1) - index;
    return within(index < 0 ? -index : past_end, length);
}

FORMULA float limited(float value, float limit) {
    return confined(value, -limit, limit);
}

/* All of a value that is `times` its doubt, none of one that is half of that. */
FORMULA float trusted(float value, float doubt, float times) {
    return value * confined(2.0F - times * doubt / (fabsf(value) + 1e-12F), 0.0F, 1.0F);
}

/* Adds some projections, from `first` of `total` on, to their blocks: to each block's mean, and to
 * how much its values change and jitter from one projection to the next. The two projections before
 * them lie before `sinograms`. It runs over the blocks from `first_block` on. */
struct ring_blocks_pass {
    struct grid grid;
    int first, total;
    int first_block, blocks;
    const float *sinograms;
    float *means, *changes, *jitters;
};

FORMULA int ring_blocks_at(const struct ring_blocks_pass *pass, int x, int y, int z) {
    const struct grid grid = pass->grid;
    const int64_t block = pass->first_block + z;
    const int64_t place = grid_place(grid, x, y, (int)block);
    const struct range all = {block * pass->total / pass->blocks,
                              (block + 1) * pass->total / pass->blocks};
    const int start = (int)larger(all.start, pass->first);
    const int stop = (int)smaller(all.stop, pass->first + grid.frames);
    const bool goes_on = start > all.start;
    float before = pass->sinograms[grid_place(grid, x, y, (int)larger(0, start - 1) - pass->first)];
    float step =
        before - pass->sinograms[grid_place(grid, x, y, (int)larger(0, start - 2) - pass->first)];
    float sum = goes_on ? pass->means[place] : 0.0F;
    float change = goes_on ? pass->changes[place] : 0.0F;
    float jitter = goes_on ? pass->jitters[place] : 0.0F;
    for (int frame = start; frame < stop; frame++) {
        const float value = pass->sinograms[grid_place(grid, x, y, frame - pass->first)];
        sum += value;
        change += fabsf(value - before);
        jitter += fabsf(value - before - step);
        step = value - before;
        before = value;
    }
    const bool ends = stop == all.stop;
    pass->means[place] = ends ? sum / (float)range_length(all) : sum;
    pass->changes[place] = ends ? change / (float)pass->total : change;
    pass->jitters[place] = ends ? jitter / (float)pass->total : jitter;
    return COUNT_NOTHING;
}

/* Adds the blocks up, into block 0. */
struct ring_total_pass {
    struct grid grid;
    float *values;
};

FORMULA int ring_total_at(const struct ring_total_pass *pass, int x, int y, int z) {
    float sum = 0;
    for (int block = 0; block < pass->grid.frames; block++)
        sum += pass->values[grid_place(pass->grid, x, y, block)];
    pass->values[grid_place(pass->grid, x, y, z)] = sum;
    return COUNT_NOTHING;
}

/* A dead column changes far less than its neighbours, or jitters far more. */
struct ring_dead_pass {
    struct grid grid;
    const float *changes, *jitters;
    float most_jitter; /* as a multiple of the neighbours' */
    uint8_t *dead;
};

FORMULA float median_around(const float *row, int x, int columns) {
    enum { HALF = 7 };
    float near[2 * HALF + 1];
    for (int i = -HALF; i <= HALF; i++)
        near[HALF + i] = row[reflected(x + i, columns)];
    return median_of(near, 2 * HALF + 1);
}

FORMULA int ring_dead_at(const struct ring_dead_pass *pass, int x, int y, int z) {
    const int64_t row = grid_place(pass->grid, 0, y, z);
    const float change = median_around(pass->changes + row, x, pass->grid.columns);
    const float jitter = median_around(pass->jitters + row, x, pass->grid.columns);
    pass->dead[row + x] = pass->changes[row + x] < 0.25F * change - 1e-5F ||
                          pass->jitters[row + x] > pass->most_jitter * jitter + 2e-3F;
    return COUNT_NOTHING;
}

/* Interpolates across dead columns. */
struct ring_mend_pass {
    struct grid grid;
    const uint8_t *dead;
    float *values;
};

FORMULA int ring_mend_at(const struct ring_mend_pass *pass, int x, int y, int z) {
    const uint8_t *dead = pass->dead + grid_place(pass->grid, 0, y, 0);
    if (!dead[x])
        return COUNT_NOTHING;
    float *row = pass->values + grid_place(pass->grid, 0, y, z);
    float sum = 0;
    float weight = 0;
    for (int side = -1; side <= 1; side += 2) {
        int column = x;
        while (column >= 0 && column < pass->grid.columns && dead[column])
            column += side;
        if (column >= 0 && column < pass->grid.columns) {
            sum += row[column] / (float)(side * (column - x));
            weight += 1.0F / (float)(side * (column - x));
        }
    }
    row[x] = weight > 0 ? sum / weight : row[x];
    return COUNT_NOTHING;
}

/* The step from the column before, less the median of the steps around it. A slope or a curve
 * leaves nothing, an edge leaves a jump, and a stripe leaves a jump up and one down. */
struct ring_jumps_pass {
    struct grid grid;
    const float *means;
    int half, stride; /* of the steps around */
    float *jumps;
};

FORMULA float step_at(const float *row, int x, int columns) {
    const int later = reflected(x - 1, columns - 1) + 1;
    return row[later] - row[later - 1];
}

FORMULA int ring_jumps_at(const struct ring_jumps_pass *pass, int x, int y, int z) {
    const int columns = pass->grid.columns;
    const float *row = pass->means + grid_place(pass->grid, 0, y, z);
    float steps[RING_SLOPE_SAMPLES] = {0};
    for (int i = -pass->half; i <= pass->half; i++)
        steps[pass->half + i] = step_at(row, x + i * pass->stride, columns);
    pass->jumps[grid_place(pass->grid, x, y, z)] =
        step_at(row, x, columns) - median_of(steps, 2 * pass->half + 1);
    return COUNT_NOTHING;
}

/* The median over all blocks, or over those around each. What moves with the angle drops out. */
struct ring_pool_pass {
    struct grid grid;
    const float *values;
    int half; /* 0 for all blocks */
    float *pooled;
};

FORMULA int ring_pool_at(const struct ring_pool_pass *pass, int x, int y, int z) {
    const int count = pass->half > 0 ? 2 * pass->half + 1 : pass->grid.frames;
    float values[RING_BLOCKS] = {0};
    for (int i = 0; i < count; i++)
        values[i] = pass->values[grid_place(pass->grid, x, y,
                                            reflected(z - pass->half + i, pass->grid.frames))];
    pass->pooled[grid_place(pass->grid, x, y, z)] = median_of(values, count);
    return COUNT_NOTHING;
}

/* By how much a column stands above the median of the profile that the jumps add up to. */
struct ring_stripes_pass {
    struct grid grid;
    const float *jumps;
    int half;
    float *stripes;
};

FORMULA int ring_stripes_at(const struct ring_stripes_pass *pass, int x, int y, int z) {
    const float *jumps = pass->jumps + grid_place(pass->grid, 0, y, z);
    const int first = within(x - pass->half, (int)larger(1, pass->grid.columns - 2 * pass->half));
    const int count = (int)smaller(2 * pass->half + 1, pass->grid.columns);
    float profile[2 * RING_MOST_HALF + 1];
    float own = 0;
    profile[0] = 0;
    for (int i = 1; i < count; i++) {
        profile[i] = profile[i - 1] + jumps[first + i];
        own = first + i == x ? profile[i] : own;
    }
    pass->stripes[grid_place(pass->grid, x, y, z)] = own - median_of(profile, count);
    return COUNT_NOTHING;
}

/* The second difference along the columns, of the values less their stripes. */
struct ring_bends_pass {
    struct grid grid;
    const float *values, *stripes; /* no stripes: NULL */
    bool by_block;                 /* each block has its own */
    float *bends;
};

FORMULA int ring_bends_at(const struct ring_bends_pass *pass, int x, int y, int z) {
    const int middle = within(x - 1, pass->grid.columns - 2) + 1;
    const float *values = pass->values + grid_place(pass->grid, middle, y, z);
    float bend = values[-1] - 2 * values[0] + values[1];
    if (pass->stripes) {
        const float *stripes =
            pass->stripes + grid_place(pass->grid, middle, y, pass->by_block ? z : 0);
        bend -= stripes[-1] - 2 * stripes[0] + stripes[1];
    }
    pass->bends[grid_place(pass->grid, x, y, z)] = bend;
    return COUNT_NOTHING;
}

/* The largest bend from `near` to `far` columns away, on the side of the sign. */
FORMULA float roughness(const float *bends, int x, int columns, int near, int far) {
    float most = 0;
    for (int i = near; i <= far; i++)
        most = higher(most, fabsf(bends[within(x + i, columns)]));
    return most;
}

/* Twice the axis's column in row 0, and its step to the next row. */
struct mirror_line {
    float twice, step;
};

FORMULA int mirror_column(struct mirror_line axis, int x, int y) {
    return (int)floorf(axis.twice + axis.step * (float)y + 0.5F) - x;
}

/* The largest of sign·values around a column's mirror image, where a centred sample shows again.
 * `shift` is 1 for values that lie between a column and the one before it. */
FORMULA float twin_of(const float *values, float sign, struct mirror_line axis, int shift, int x,
                      int y, int columns) {
    const int mirror = mirror_column(axis, x, y) + shift;
    float twin = 0;
    for (int column = mirror - 1; column <= mirror + 1; column++) {
        const bool is_apart = column < x - 2 || column > x + 2;
        if (column >= 0 && column < columns && is_apart)
            twin = higher(twin, sign * values[column]);
    }
    return twin;
}

/* Keeps the jumps that stand alone and have no twin, as the edges of a wide stripe. */
struct ring_edges_pass {
    struct grid grid;
    const float *jumps, *bends;
    struct mirror_line axis;
    float times;
    float *edges;
};

FORMULA int ring_edges_at(const struct ring_edges_pass *pass, int x, int y, int z) {
    const int columns = pass->grid.columns;
    const int64_t row = grid_place(pass->grid, 0, y, z);
    const float jump = pass->jumps[row + x];
    const float rough = higher(roughness(pass->bends + row, x, columns, -3, -2),
                               roughness(pass->bends + row, x, columns, 1, 2));
    const float twin =
        twin_of(pass->jumps + row, copysignf(1.0F, -jump), pass->axis, 1, x, y, columns);
    pass->edges[row + x] = trusted(jump, higher(rough, 2 * twin), pass->times);
    return COUNT_NOTHING;
}

/* The usual size of a row's stripes. It runs over one column. */
struct ring_level_pass {
    struct grid grid;
    const float *stripes;
    float *levels;
};

FORMULA int ring_level_at(const struct ring_level_pass *pass, int x, int y, int z) {
    enum { SAMPLES = 63 };
    float sizes[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        sizes[i] = fabsf(pass->stripes[grid_place(
            pass->grid, x + (2 * i + 1) * pass->grid.columns / (2 * SAMPLES), y, z)]);
    pass->levels[y] = median_of(sizes, SAMPLES);
    return COUNT_NOTHING;
}

/* Takes off as much of each stripe as one of three reasons allows. A factor of 0 rules one out. */
struct ring_take_pass {
    struct grid grid;
    const float *stripes, *bends, *levels;
    bool by_block;
    float bend_times;  /* it leaves its surroundings smoother than it is high, by this factor */
    float twin_times;  /* it is higher than its mirror image, which a centred sample would have */
    float level_times; /* it is no higher than so many usual stripes */
    struct mirror_line axis;
    float *means;
};

FORMULA int ring_take_at(const struct ring_take_pass *pass, int x, int y, int z) {
    const int64_t row = grid_place(pass->grid, 0, y, pass->by_block ? z : 0);
    const float stripe = pass->stripes[row + x];
    float sure = 0;
    if (pass->bend_times > 0)
        sure = trusted(fabsf(stripe), roughness(pass->bends + row, x, pass->grid.columns, -4, 4),
                       pass->bend_times);
    if (pass->twin_times > 0)
        sure =
            higher(sure, fabsf(stripe) - pass->twin_times *
                                             twin_of(pass->stripes + row, copysignf(1.0F, stripe),
                                                     pass->axis, 0, x, y, pass->grid.columns));
    if (pass->level_times > 0)
        sure += pass->level_times * pass->levels[y];
    pass->means[grid_place(pass->grid, x, y, z)] -= limited(stripe, sure);
    return COUNT_NOTHING;
}

/* On a curve a median misjudges a stripe's height. This moves a column towards the cubic through
 * its neighbours, by no more than it has moved already, unless it plainly stands alone: the fourth
 * differences around a lone stripe are −4, 6 and −4 times its height. */
struct ring_refine_pass {
    struct grid grid;
    const float *fourth_differences, *original;
    bool by_block;
    float *means;
};

FORMULA int ring_refine_at(const struct ring_refine_pass *pass, int x, int y, int z) {
    const int64_t place = grid_place(pass->grid, x, y, z);
    const float *row =
        pass->fourth_differences + grid_place(pass->grid, 0, y, pass->by_block ? z : 0);
    const float height = row[x] / 6;
    const float misfit = higher(fabsf(row[within(x - 1, pass->grid.columns)] + 4 * height),
                                fabsf(row[within(x + 1, pass->grid.columns)] + 4 * height)) /
                         6;
    const float alone = trusted(height, misfit, 12);
    pass->means[place] -=
        alone + limited(0.7F * (height - alone), fabsf(pass->original[place] - pass->means[place]));
    return COUNT_NOTHING;
}

/* Sorts each column's blocks by value, or puts them back. */
struct ring_sort_pass {
    struct grid grid;
    bool undoes;
    uint8_t *ranks;
    float *means, *sorted;
};

FORMULA int ring_sort_at(const struct ring_sort_pass *pass, int x, int y, int z) {
    const int64_t place = grid_place(pass->grid, x, y, z);
    if (pass->undoes) {
        pass->means[place] = pass->sorted[grid_place(pass->grid, x, y, pass->ranks[place])];
        return COUNT_NOTHING;
    }
    int rank = 0;
    for (int block = 0; block < pass->grid.frames; block++) {
        const float other = pass->means[grid_place(pass->grid, x, y, block)];
        rank += block < z ? !(other > pass->means[place]) : other < pass->means[place];
    }
    pass->ranks[place] = (uint8_t)rank;
    pass->sorted[grid_place(pass->grid, x, y, rank)] = pass->means[place];
    return COUNT_NOTHING;
}

/* Changes each projection as its blocks have changed, linearly between their middles. */
struct ring_apply_pass {
    struct grid grid;
    int first, total; /* the sinograms' first projection, and how many the blocks stand for */
    int blocks;
    const float *original, *means;
    float *sinograms;
};

FORMULA int ring_apply_at(const struct ring_apply_pass *pass, int x, int y, int z) {
    const float position = higher(
        ((float)(pass->first + z) + 0.5F) * (float)pass->blocks / (float)pass->total - 0.5F, 0.0F);
    const int64_t below = grid_place(pass->grid, x, y, within((int)position, pass->blocks));
    const int64_t above = grid_place(pass->grid, x, y, within((int)position + 1, pass->blocks));
    const float early = pass->means[below] - pass->original[below];
    const float late = pass->means[above] - pass->original[above];
    pass->sinograms[grid_place(pass->grid, x, y, z)] +=
        early + (position - floorf(position)) * (late - early);
    return COUNT_NOTHING;
}

#endif
