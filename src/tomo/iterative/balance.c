#include "tomo/iterative/balance.h"

#include "tomo/geometry/shadow.h"

/* The views whose detector is level with the middle slice: all of them, but on a helix. */
static int64_t views_of_middle(const struct geometry *geometry, const struct voxel_grid *grid) {
    struct box slice = voxel_grid_box(grid);
    slice.frames = (struct range){grid->slices / 2, grid->slices / 2 + 1};
    int64_t count = 0;
    for (int64_t index = 0; index < geometry->count; index++)
        count += box_size(shadow_in_view(geometry, index, grid, slice, 0.5)) > 0;
    return larger(1, count);
}

/* A ramp, as in filtered back-projection, while neighbouring views overlap in Fourier space. Beyond
 * the frequency at which they part, each view stands alone, and the gain is flat. */
void balance_gains(const struct geometry *geometry, const struct voxel_grid *grid, int length,
                   float *gains) {
    const double diameter = grid->width * (double)larger(grid->rows, grid->columns);
    const double parting = 0.7 * (double)views_of_middle(geometry, grid) / (PI * diameter);
    const double lowest = 0.5 / length;
    for (int k = 0; k <= length / 2; k++)
        gains[k] = (float)fmax(fmin((double)k / length, parting), lowest);
}
