/* From a solver's voxels to the output's. */
#ifndef TOMO_ITERATIVE_SOLUTION_PASSES_H
#define TOMO_ITERATIVE_SOLUTION_PASSES_H

#include "tomo/analytic/backend.h"
#include "tomo/analytic/direct_passes.h"

/* Interpolates linearly, as the projector does, between slices that have the same middle. Each of
 * the output's slices comes with its own one or two of the solution's. */
struct solution_store_pass {
    struct grid from; /* of those */
    struct grid grid;
    float step; /* from one of the output's columns to the next, in the solution's */
    float shares[TOMO_MOST_SLICES]; /* of the second slice */
    struct direct_field field;
    int first_slice;
    const float *solved;
    float *output;
};

FORMULA float solution_position(int index, int count, float step, int solved_count) {
    const float last = (float)(solved_count - 1);
    return confined(((float)index - (float)(count - 1) / 2) * step + last / 2, 0.0F, last);
}

FORMULA float solution_blend(float first, float second, float share) {
    return first + share * (second - first);
}

FORMULA float solution_in_slice(const struct solution_store_pass *pass, int x, int y, int slice) {
    const struct grid from = pass->from;
    const float column = solution_position(x, pass->grid.columns, pass->step, from.columns);
    const float row = solution_position(y, pass->grid.rows, pass->step, from.rows);
    const int left = (int)column;
    const int right = within(left + 1, from.columns);
    const float *top = pass->solved + grid_place(from, 0, (int)row, slice);
    const float *bottom =
        pass->solved + grid_place(from, 0, within((int)row + 1, from.rows), slice);
    return solution_blend(solution_blend(top[left], top[right], column - (float)left),
                          solution_blend(bottom[left], bottom[right], column - (float)left),
                          row - floorf(row));
}

FORMULA int solution_store_at(const struct solution_store_pass *pass, int x, int y, int z) {
    const int first = z * pass->from.frames;
    const float value = solution_blend(solution_in_slice(pass, x, y, first),
                                       solution_in_slice(pass, x, y, first + pass->from.frames - 1),
                                       pass->shares[z]);
    const bool is_seen =
        direct_field_holds(&pass->field, (float)x, (float)y, (float)(pass->first_slice + z));
    pass->output[grid_place(pass->grid, x, y, z)] = is_seen ? value : 0.0F;
    return COUNT_NOTHING;
}

#endif
