/* Sharpens a slice by as much as a projector's interpolation will blur it. */
#ifndef TOMO_PROJECT_UNBLUR_H
#define TOMO_PROJECT_UNBLUR_H

#include "tomo/grid.h"

/* Takes variance/2 times the second difference from a voxel. The variance is in voxels². */
FORMULA float unblurred(float before, float value, float after, float variance) {
    return value - variance / 2 * (before - 2 * value + after);
}

/* On the host, and in place: along the rows, and then down the columns. The sum stays as it is. */
void unblur_slice(float *slice, int64_t rows, int64_t columns, float variance);

/* The same for slices that are already on the device. It counts those that are not finite. */
struct unblur_pass {
    struct grid grid;
    const float *voxels;
    int64_t frame_pitch, row_pitch;
    float variance;
    float *sharp; /* dense */
};

FORMULA float unblurred_in_row(const struct unblur_pass *pass, int x, int y, int z) {
    const int columns = pass->grid.columns;
    const float *row =
        pass->voxels + z * pass->frame_pitch + within(y, pass->grid.rows) * pass->row_pitch;
    return unblurred(row[within(x - 1, columns)], row[x], row[within(x + 1, columns)],
                     pass->variance);
}

FORMULA int unblur_at(const struct unblur_pass *pass, int x, int y, int z) {
    float value = pass->voxels[z * pass->frame_pitch + y * pass->row_pitch + x];
    if (pass->variance > 0)
        value = unblurred(unblurred_in_row(pass, x, y - 1, z), unblurred_in_row(pass, x, y, z),
                          unblurred_in_row(pass, x, y + 1, z), pass->variance);
    pass->sharp[grid_place(pass->grid, x, y, z)] = value;
    if (isfinite(value))
        return COUNT_NOTHING;
    return PIXEL_NOT_FINITE;
}

#endif
