/* The formula that takes a grid's voxels from solved slices. */
#ifndef TOMO_ITERATIVE_SLAB_PASSES_H
#define TOMO_ITERATIVE_SLAB_PASSES_H

#include "tomo/analytic/direct_passes.h"

/* The grid lies in the middle of the solved slices, and is 0 outside the field. Each of its slices
 * is a mean of the solved ones within `reach` of its height, with weights that fall linearly. A
 * slab gives its own share of that. Heights count in detector rows. */
struct slab_cut_pass {
    struct direct_field field;
    struct grid from, grid;
    int first_slice; /* of the grid */
    int first_row;   /* of the slab */
    int detector_rows;
    float first_height, step, reach;
    bool adds; /* to the shares of other slabs */
    const float *slab;
    float *output;
};

FORMULA int slab_cut_at(const struct slab_cut_pass *pass, int x, int y, int z) {
    const int column = x + (pass->from.columns - pass->grid.columns) / 2;
    const int line = y + (pass->from.rows - pass->grid.rows) / 2;
    const float height = pass->first_height + (float)z * pass->step;
    const int last = within((int)floorf(height + pass->reach), pass->detector_rows);
    float sum = 0;
    float weights = 0;
    for (int row = within((int)ceilf(height - pass->reach), pass->detector_rows); row <= last;
         row++) {
        const float weight = higher(pass->reach - fabsf((float)row - height), 0.0F);
        const int slice = row - pass->first_row;
        weights += weight;
        if (weight > 0 && slice >= 0 && slice < pass->from.frames)
            sum += weight * pass->slab[grid_place(pass->from, column, line, slice)];
    }
    const bool is_seen =
        direct_field_holds(&pass->field, (float)x, (float)y, (float)(pass->first_slice + z));
    float *output = pass->output + grid_place(pass->grid, x, y, z);
    const float share = is_seen && weights > 0 ? sum / weights : 0.0F;
    *output = pass->adds ? *output + share : share;
    return COUNT_NOTHING;
}

#endif
