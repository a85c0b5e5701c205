/* The CPU's plan for tomography, and the step that both algorithms begin with. All threads work on
 * one batch of up to CPU_LANES slices. */
#ifndef CPU_TOMO_TOMO_PLAN_H
#define CPU_TOMO_TOMO_PLAN_H

#include "core/memory.h"
#include "cpu/runtime/device.h"
#include "cpu/tomo/tomo_loops.h"
#include "tomo/analytic/backend.h"
#include "tomo/analytic/tiles.h"

#include <fftw3.h>

/* What one thread works in. All of it is aligned for FFTW. */
struct tomo_buffers {
    struct complex32 *rows;    /* one for each pair, or a strip of them; `pitch` apart */
    struct complex32 *spare;   /* one row */
    struct complex32 *factors; /* one row */
    float *values, *halves[2]; /* one row each */
    float *tile;
};

struct tomo_plan {
    struct kernel_table kernel;
    const struct tomo_geometry *geometry;
    const struct device *device;
    const struct tomo_loops *loops;
    int threads;
    struct tiling tiling;
    fftwf_plan row_forward, row_backward, grid_forward, grid_backward; /* each out of place */
    int64_t row_pitch, grid_pitch;
    struct scratch memory;
    float *dark, *open; /* [slice][column]; `open` for each series of flats */
    float *ones;        /* as many as a slice's row */
    /* Fourier: [view][frequency][pair]. Direct: floats, [slice][view][position]. */
    struct complex32 *spectra;
    struct complex32 *half_done; /* [pair][row][v], `grid_pitch` apart */
    struct tomo_buffers *buffers;
};

static inline void transform(fftwf_plan plan, struct complex32 *from, struct complex32 *to) {
    fftwf_execute_dft(plan, (fftwf_complex *)from, (fftwf_complex *)to);
}

/* A row of the strip of the grid that a thread holds. */
static inline struct complex32 *strip_row(const struct tomo_plan *plan,
                                          const struct tomo_buffers *own, int64_t pair, int v) {
    return own->rows + (pair * CPU_TILE_HEIGHT + v) * plan->grid_pitch + 8 * pair;
}

/* From the middle outwards: the strips through the origin take longest. */
static inline int strip_in_turn(int turn, int strips) {
    return strips / 2 + (turn % 2 ? -1 - turn / 2 : turn / 2);
}

/* The memory that a plan for batches of `slices` takes. */
int64_t tomo_plan_bytes(const struct tomo_geometry *geometry, int slices, int threads);
/* The geometry must outlive the plan. Destroy it even after failure. */
status tomo_plan_create(struct device *device, const struct tomo_geometry *geometry, int slices,
                        struct tomo_plan **made);
void tomo_plan_destroy(struct tomo_plan *plan);

/* Puts the transform of one view's padded row, for one pair of the batch, in `spectrum`. */
void tomo_transform_pair(const struct tomo_plan *plan, const struct tomo_batch *batch, int view,
                         int pair, const struct tomo_buffers *own, struct complex32 *spectrum,
                         int64_t *faults);

#endif
