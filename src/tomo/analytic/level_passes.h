/* The steps before and after the Fourier back-projection of a parallel beam onto any grid. */
#ifndef TOMO_ANALYTIC_LEVEL_PASSES_H
#define TOMO_ANALYTIC_LEVEL_PASSES_H

#include "tomo/analytic/direct_passes.h"

/* Interpolates frames between their rows, to a row that is level with each slice. Beyond a frame
 * its edge repeats. */
struct level_rows_pass {
    struct grid from, grid;
    const float *frames;
    int taps;
    const int32_t *first_rows; /* for each slice, among those of `from` */
    const float *weights;      /* [slice][tap] */
    float *levelled;
};

FORMULA int level_rows_at(const struct level_rows_pass *pass, int x, int y, int z) {
    const float *weights = pass->weights + (int64_t)y * pass->taps;
    float sum = 0;
    for (int tap = 0; tap < pass->taps; tap++) {
        const int row = within(pass->first_rows[y] + tap, pass->from.rows);
        sum += weights[tap] * pass->frames[grid_place(pass->from, x, row, z)];
    }
    pass->levelled[grid_place(pass->grid, x, y, z)] = sum;
    return COUNT_NOTHING;
}

/* Cuts slices from the middle of squares, which hold all of their voxels that are in the field. The
 * others are 0. */
struct cut_square_pass {
    struct direct_field field;
    struct grid from, grid;
    int first_slice;
    const float *squares;
    float *output;
};

FORMULA int cut_square_at(const struct cut_square_pass *pass, int x, int y, int z) {
    const int side = pass->from.columns;
    const int column = within(x - pass->grid.columns / 2 + side / 2, side);
    const int row = within(y - pass->grid.rows / 2 + side / 2, side);
    const float value = pass->squares[grid_place(pass->from, column, row, z)];
    const bool is_seen =
        direct_field_holds(&pass->field, (float)x, (float)y, (float)(pass->first_slice + z));
    pass->output[grid_place(pass->grid, x, y, z)] = is_seen ? value : 0.0F;
    return COUNT_NOTHING;
}

#endif
