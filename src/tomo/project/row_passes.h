/* Passes over the rows of a caller's array, which may have gaps between them. */
#ifndef TOMO_PROJECT_ROW_PASSES_H
#define TOMO_PROJECT_ROW_PASSES_H

#include "core/complex32.h"
#include "tomo/grid.h"

struct float_rows {
    float *data;
    struct grid grid;
    int64_t frame_pitch, row_pitch;
};

static inline struct float_rows float_rows_of(struct array array) {
    assert(array.type == SAMPLE_FLOAT32);
    const struct float_rows rows = {.data = (float *)array.data,
                                    .grid = {.columns = (int)range_length(array.box.columns),
                                             .rows = (int)range_length(array.box.rows),
                                             .frames = (int)range_length(array.box.frames)},
                                    .frame_pitch = array.frame_pitch,
                                    .row_pitch = array.row_pitch};
    return rows;
}

FORMULA float *float_row(const struct float_rows *rows, int y, int z) {
    return rows->data + z * rows->frame_pitch + y * rows->row_pitch;
}

struct row_clear_pass {
    struct float_rows rows;
};

FORMULA int row_clear_at(const struct row_clear_pass *pass, int x, int y, int z) {
    float_row(&pass->rows, y, z)[x] = 0;
    return COUNT_NOTHING;
}

/* Copies rows to a dense array, and pads them with zeros. */
struct row_pack_pass {
    struct float_rows rows;
    struct grid grid;
    float *padded;
};

FORMULA int row_pack_at(const struct row_pack_pass *pass, int x, int y, int z) {
    pass->padded[grid_place(pass->grid, x, y, z)] =
        x < pass->rows.grid.columns ? float_row(&pass->rows, y, z)[x] : 0.0F;
    return COUNT_NOTHING;
}

struct row_unpack_pass {
    struct float_rows rows;
    struct grid grid;
    const float *padded;
};

FORMULA int row_unpack_at(const struct row_unpack_pass *pass, int x, int y, int z) {
    float_row(&pass->rows, y, z)[x] = pass->padded[grid_place(pass->grid, x, y, z)];
    return COUNT_NOTHING;
}

struct row_add_pass {
    struct float_rows rows;
    const float *dense;
};

FORMULA int row_add_at(const struct row_add_pass *pass, int x, int y, int z) {
    float_row(&pass->rows, y, z)[x] += pass->dense[grid_place(pass->rows.grid, x, y, z)];
    return COUNT_NOTHING;
}

/* A real row of 2n values, read as n complex ones, has the transform Z. Filtering the row turns
 * Z(k) into same·Z(k) + i·opposite·conj Z(n − k). */
struct row_factors {
    float same, opposite;
};

FORMULA struct complex32 row_filtered(struct row_factors factors, struct complex32 value,
                                      struct complex32 opposite) {
    const struct complex32 filtered = {
        .re = factors.same * value.re + factors.opposite * opposite.im,
        .im = factors.same * value.im + factors.opposite * opposite.re};
    return filtered;
}

/* Element x does the frequencies x and n − x. Element 0 does 0 and n/2, which are their own
 * opposites. */
struct row_multiply_pass {
    struct grid grid; /* of complex numbers; n is its columns, and even */
    struct complex32 *spectra;
    const struct row_factors *factors; /* n */
};

FORMULA int row_multiply_at(const struct row_multiply_pass *pass, int x, int y, int z) {
    struct complex32 *row = pass->spectra + grid_place(pass->grid, 0, y, z);
    const int other = x == 0 ? pass->grid.columns / 2 : pass->grid.columns - x;
    const struct complex32 low = row[x];
    const struct complex32 high = row[other];
    const struct row_factors at_low = pass->factors[x];
    const struct row_factors at_high = pass->factors[other];
    row[x] = row_filtered(at_low, low, x == 0 ? low : high);
    row[other] = row_filtered(at_high, high, x == 0 ? high : low);
    return COUNT_NOTHING;
}

#endif
