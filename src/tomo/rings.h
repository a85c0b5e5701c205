/* Removes the stripes of sinograms, which would be rings in the slices. Rows are independent. */
#ifndef TOMO_RINGS_H
#define TOMO_RINGS_H

#include "core/memory.h"
#include "tomo/passes.h"

struct rings {
    struct device *device;
    const struct passes *passes;
    float strength;
    struct grid grid; /* of the blocks */
    struct mirror_line axis;
    float *original, *means, *sorted, *spare, *pooled, *stripes, *levels;
    uint8_t *ranks, *dead;
};

/* Takes the working space for up to that many rows. */
void rings_carve(struct rings *rings, struct carver *carver, int64_t rows, int64_t columns);

/* `axis` is the column of the axis in row 0, and `axis_step` its step to the next row. */
void rings_remove(struct rings *rings, float *sinograms, struct grid grid, double axis,
                  double axis_step);

#endif
