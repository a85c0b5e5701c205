/* The pass that makes the next level of a volume's pyramid. */
#ifndef TOMO_PYRAMID_PASSES_H
#define TOMO_PYRAMID_PASSES_H

#include "core/data/volume.h"
#include "tomo/grid.h"

/* The means of 2 × 2 × 2 voxels. At the end of an odd length, the last voxel counts twice. */
struct halve_pass {
    struct grid from, grid;
    enum sample_type type;
    const void *fine;
    void *coarse;
};

FORMULA float halve_square(const struct halve_pass *pass, int x, int y, int z) {
    const int right = x + 1 < pass->from.columns ? 1 : 0;
    const int below = y + 1 < pass->from.rows ? pass->from.columns : 0;
    const int64_t place = grid_place(pass->from, x, y, z);
    const float upper = sample_load(pass->type, pass->fine, place) +
                        sample_load(pass->type, pass->fine, place + right);
    const float lower = sample_load(pass->type, pass->fine, place + below) +
                        sample_load(pass->type, pass->fine, place + below + right);
    return upper + lower;
}

FORMULA int halve_at(const struct halve_pass *pass, int x, int y, int z) {
    const int next = 2 * z + 1 < pass->from.frames ? 2 * z + 1 : 2 * z;
    const float mean =
        (halve_square(pass, 2 * x, 2 * y, 2 * z) + halve_square(pass, 2 * x, 2 * y, next)) / 8;
    const int64_t place = grid_place(pass->grid, x, y, z);
    /* Ties go to the even integer, so that the levels do not drift upwards. */
    if (pass->type == SAMPLE_UINT8)
        ((uint8_t *)pass->coarse)[place] = (uint8_t)rintf(mean);
    else if (pass->type == SAMPLE_UINT16)
        ((uint16_t *)pass->coarse)[place] = (uint16_t)rintf(mean);
    else
        sample_store(pass->type, pass->coarse, place, mean);
    return COUNT_NOTHING;
}

#endif
