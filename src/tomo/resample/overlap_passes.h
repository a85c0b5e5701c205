/* Half acquisition on a straight detector, of which the real one covered only a part.
 *
 * A method joins the halves of the turn with overlap_weight, over all the columns that it is given.
 * This pass comes before that, and trades that weight for one that falls to 0 at the edge that the
 * row really had. */
#ifndef TOMO_RESAMPLE_OVERLAP_PASSES_H
#define TOMO_RESAMPLE_OVERLAP_PASSES_H

#include "tomo/grid.h"

/* In every view, the straight row y was measured from left + per_row·y columns before the axis, to
 * right − per_row·y columns behind it. */
struct measured_edges {
    float left, right, per_row;
};

struct narrow_overlap_pass {
    struct measured_edges edges;
    struct axis axis;
    struct grid grid;
    int first_row;
    float *values;
};

FORMULA int narrow_overlap_at(const struct narrow_overlap_pass *pass, int x, int y, int z) {
    const float lean = pass->edges.per_row * (float)(pass->first_row + y);
    const float overlap = lower(pass->edges.left + lean, pass->edges.right - lean);
    const float wanted = overlap_weight_within(pass->axis, (float)x, pass->grid.columns, overlap);
    const float given = overlap_weight(pass->axis, x, pass->grid.columns);
    pass->values[grid_place(pass->grid, x, y, z)] *= wanted / higher(given, 1e-6F);
    return COUNT_NOTHING;
}

#endif
