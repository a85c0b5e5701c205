/* The formulas that continue each row of a straight detector as a cylinder about the axis. */
#ifndef TOMO_RESAMPLE_CONTINUATION_PASSES_H
#define TOMO_RESAMPLE_CONTINUATION_PASSES_H

#include "tomo/resample/overlap_passes.h"

/* The lengths of a column's level ray in the sample's cylinder, and in the core of it that is kept.
 * A ray that rises is longer by a factor that hardly changes along its row. */
struct chords {
    float whole, core;
};

struct continued_rows {
    struct grid grid;
    int first_row;
    float *values;

    struct measured_edges edges;
    float axis;
    int strip; /* the columns at each edge that the cylinder is fitted to */
    const struct chords *chords;
    float *densities; /* [frame][row][side]: line integral per length */
};

/* The outermost column that a row has measured. Side 0 is the left one. */
FORMULA int measured_end(const struct continued_rows *rows, int side, int y) {
    const float lean = rows->edges.per_row * (float)(rows->first_row + y);
    const float end = side == 0 ? ceilf(rows->axis - rows->edges.left - lean - 0.01F)
                                : floorf(rows->axis + rows->edges.right - lean + 0.01F);
    return within((int)end, rows->grid.columns);
}

FORMULA float *densities_of(const struct continued_rows *rows, int y, int z) {
    return rows->densities + 2 * ((int64_t)z * rows->grid.rows + y);
}

/* Least squares, for each side of each row. */
struct cylinder_fit_pass {
    struct continued_rows rows;
};

FORMULA int cylinder_fit_at(const struct cylinder_fit_pass *pass, int side, int y, int z) {
    const struct continued_rows *rows = &pass->rows;
    const int end = measured_end(rows, side, y);
    float products = 0;
    float squares = 0;
    for (int i = 0; i < rows->strip; i++) {
        const int x = within(end + (1 - 2 * side) * i, rows->grid.columns);
        const float chord = rows->chords[x].whole;
        products += chord * rows->values[grid_place(rows->grid, x, y, z)];
        squares += chord * chord;
    }
    densities_of(rows, y, z)[side] = products / higher(squares, 1.0F);
    return COUNT_NOTHING;
}

/* Fills the columns beyond the measured ones with the core. What the fit leaves over is mirrored at
 * the edge and fades out, so that the join has no step. */
struct cylinder_continue_pass {
    struct continued_rows rows;
    bool sides[2];
};

FORMULA int cylinder_continue_at(const struct cylinder_continue_pass *pass, int x, int y, int z) {
    const struct continued_rows *rows = &pass->rows;
    const int side = (float)x > rows->axis;
    const int end = measured_end(rows, side, y);
    const int beyond = (2 * side - 1) * (x - end);
    if (beyond <= 0 || !pass->sides[side])
        return COUNT_NOTHING;
    const float *densities = densities_of(rows, y, z);
    const float mean = (densities[0] + densities[1]) / 2;
    const struct chords at_end = rows->chords[end];
    const float hollow = (at_end.whole - at_end.core) / higher(at_end.core, 1.0F);
    float value = rows->chords[x].core * (densities[side] + (densities[side] - mean) * hollow);
    if (beyond < rows->strip) {
        const int mirror = within(2 * end - x + 2 * side - 1, rows->grid.columns);
        const float left_over = rows->values[grid_place(rows->grid, mirror, y, z)] -
                                densities[side] * rows->chords[mirror].whole;
        const float t = 1 - (float)beyond / (float)rows->strip;
        value += left_over * t * t * (3 - 2 * t);
    }
    rows->values[grid_place(rows->grid, x, y, z)] = value;
    return COUNT_NOTHING;
}

/* Takes the tube around the core from the measured columns. */
struct cylinder_peel_pass {
    struct continued_rows rows;
};

FORMULA int cylinder_peel_at(const struct cylinder_peel_pass *pass, int x, int y, int z) {
    const struct continued_rows *rows = &pass->rows;
    if (x < measured_end(rows, 0, y) || x > measured_end(rows, 1, y))
        return COUNT_NOTHING;
    const float *densities = densities_of(rows, y, z);
    rows->values[grid_place(rows->grid, x, y, z)] -=
        (densities[0] + densities[1]) / 2 * (rows->chords[x].whole - rows->chords[x].core);
    return COUNT_NOTHING;
}

#endif
