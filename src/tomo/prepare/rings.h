/* Removes the stripes of sinograms, which would be rings in the slices. Rows are independent. */
#ifndef TOMO_PREPARE_RINGS_H
#define TOMO_PREPARE_RINGS_H

#include "core/memory.h"
#include "tomo/passes.h"

struct rings {
    struct device *device;
    float strength;
    /* Leaves wide stripes with soft edges. Taking them also takes a trace of the sample, which is
     * lost in a slice's noise, but not once Paganin's filter has taken that away. */
    bool spares_soft;
    struct grid grid; /* of the blocks */
    struct mirror_line axis;
    float *raw, *original, *means; /* as they came; with dead columns mended; and without stripes */
    float *sorted, *spare, *pooled, *stripes, *levels;
    uint8_t *ranks, *dead, *is_centred;
};

/* Takes the working space for up to that many rows. */
void rings_carve(struct rings *rings, struct carver *carver, int64_t rows, int64_t columns);

/* False if there is too little to tell a stripe from the sample. */
static inline bool rings_can_be_found(int64_t columns, int64_t frames) {
    return columns >= 8 && frames >= 4;
}

/* Takes the next projections, from `first` of `total` on. The two before them, if any, must lie
 * before `sinograms`. */
void rings_gather(struct rings *rings, const float *sinograms, struct grid grid, int64_t first,
                  int64_t total);
/* Once all are there: makes `means` and `dead`. */
void rings_find(struct rings *rings, int64_t total, struct mirror_line axis);
/* Changes projections, from `first` of `total` on, as their blocks have changed from `before` to
 * `after`. */
void rings_apply(const struct rings *rings, const float *before, const float *after,
                 float *sinograms, struct grid grid, int64_t first, int64_t total);

#endif
