/* The formulas that keep stripe removal off the sharp rims of a centred sample. */
#ifndef TOMO_RIM_PASSES_H
#define TOMO_RIM_PASSES_H

#include "tomo/ring_passes.h"

/* The sharp bends that are left without the stripes of up to 2 columns. A stripe on a slope still
 * bends the median, but does not change the slope further out. */
struct ring_rims_pass {
    struct grid grid;
    const float *values;
    float *rims;
};

FORMULA int ring_rims_at(const struct ring_rims_pass *pass, int x, int y, int z) {
    enum { FAR = 3 };
    const int places[] = {-FAR, -1, 0, 1, FAR};
    const int64_t row = grid_place(pass->grid, 0, y, z);
    float at[5];
    for (int k = 0; k < 5; k++) {
        float near[5];
        for (int i = 0; i < 5; i++)
            near[i] = pass->values[row + within(x + places[k] + i - 2, pass->grid.columns)];
        at[k] = median_of(near, 5);
    }
    const float turn = fabsf(at[0] - 2 * at[2] + at[4]) - 0.7F * fabsf(at[4] - at[0]);
    pass->rims[row + x] = limited(at[1] - 2 * at[2] + at[3], higher(turn, 0.0F));
    return COUNT_NOTHING;
}

/* A sharp rim that has a twin is that of a centred tube or wire. Near it, the blocks get back what
 * was taken from most of them, beyond a few usual stripes. It runs over one block. */
struct ring_spare_pass {
    struct grid grid;
    const float *rims, *levels, *original;
    struct mirror_line axis;
    float *means;
};

FORMULA int ring_spare_at(const struct ring_spare_pass *pass, int x, int y, int z) {
    enum { REACH = 6 };
    const int columns = pass->grid.columns;
    const float *rims = pass->rims + grid_place(pass->grid, 0, y, z);
    const float least = 0.02F + 10 * pass->levels[y];
    bool is_near = false;
    for (int i = -REACH; i <= REACH && !is_near; i++) {
        const int column = within(x + i, columns);
        const float rim = fabsf(rims[column]);
        is_near = rim > least && twin_of(rims, copysignf(1.0F, rims[column]), pass->axis, 0, column,
                                         y, columns) > higher(least, rim / 3);
    }
    if (!is_near)
        return COUNT_NOTHING;
    float taken[RING_BLOCKS] = {0};
    for (int block = 0; block < pass->grid.frames; block++)
        taken[block] = pass->original[grid_place(pass->grid, x, y, block)] -
                       pass->means[grid_place(pass->grid, x, y, block)];
    const float usual = median_of(taken, pass->grid.frames);
    for (int block = 0; block < pass->grid.frames; block++)
        pass->means[grid_place(pass->grid, x, y, block)] +=
            usual - limited(usual, 3 * pass->levels[y]);
    return COUNT_NOTHING;
}

#endif
