/* The CPU back end's inner loops. tomo_loops.c is compiled once for each instruction set. */
#ifndef CPU_TOMO_TOMO_LOOPS_H
#define CPU_TOMO_TOMO_LOOPS_H

#include "tomo/analytic/geometry.h"
#include "tomo/analytic/patches.h"
#include "tomo/prepare/attenuation.h"

enum {
    CPU_LANES = 16, /* slices across the vector lanes: one AVX-512 register, or two of AVX2 */
    CPU_TILE_WIDTH = 32,
    CPU_TILE_HEIGHT = 16,
    /* With a rim as wide as the kernel around the tile, no sample needs clipping. */
    CPU_RIM = KERNEL_WIDTH,
    CPU_RIMMED_WIDTH = CPU_TILE_WIDTH + 2 * CPU_RIM,
    CPU_RIMMED_CELLS = CPU_RIMMED_WIDTH * (CPU_TILE_HEIGHT + 2 * CPU_RIM),
    /* A patch takes the place of a tile, and a strip of patches that of a strip of tiles. */
    CPU_PATCH_COLUMNS = CPU_TILE_WIDTH + PATCH_OVERLAP,
    CPU_PATCH_ROWS = CPU_TILE_HEIGHT,
    /* The kernel is tabulated at this many offsets within a cell, and interpolated between. */
    CPU_KERNEL_STEPS = 256,
    CPU_KERNEL_TAPS = 8 /* KERNEL_WIDTH, rounded up to a vector */
};

/* Row s: the kernel at the five cells from s/steps − radius on, and the slope to the next row. */
struct kernel_table {
    _Alignas(64) float rows[CPU_KERNEL_STEPS + 1][2][CPU_KERNEL_TAPS];
};

struct tomo_loops {
    /* A line's integrals, repaired and padded. `values` has room for the line. */
    void (*pad_line)(const struct line *line, struct axis axis, int padded, bool wide,
                     float *values, float *row, int64_t *faults);
    /* Multiplies the rows' transforms [pair][padded], `pitch` apart, by `factors` [padded] and
     * stores them as [frequency + padded/2][pair]. */
    void (*store_spectra)(const struct complex32 *rows, int64_t pitch,
                          const struct complex32 *factors, int padded, int pairs,
                          struct complex32 *spectra);
    /* Adds a piece's samples to a rimmed tile, [cell][lane]. It loads whole vectors, so `spectra`
     * needs CPU_LANES floats of slack behind it; lanes beyond the pairs gather rubbish. */
    void (*gather_piece)(const struct tomo_geometry *geometry, const struct kernel_table *kernel,
                         const struct tile_piece *piece, const struct complex32 *spectra, int pairs,
                         float *tile);
    /* The transpose of store_spectra. */
    void (*load_spectra)(const struct complex32 *spectra, const struct complex32 *factors,
                         int padded, int pairs, struct complex32 *rows, int64_t pitch);
    /* Finds a patch's samples from its cells, [cell][lane]: the transpose of gathering. */
    void (*interpolate_patch)(const struct tomo_geometry *geometry,
                              const struct kernel_table *kernel, const struct patch *patch,
                              const uint32_t *places, const float *cells, int pairs,
                              struct complex32 *spectra);
    /* Adds a view's filtered row, centred on the axis, to one row of a slice. */
    void (*project_row)(const float *middle, const struct gridding_view *view, float fraction,
                        int row, int size, float *sums);
    /* Multiplies every `stride`th value by gain·gains[column], masks, and stores a slice's row. */
    void (*store_row)(const float *values, int stride, float gain, const float *gains, int row,
                      int size, enum sample_type type, void *output);
};

extern const struct tomo_loops tomo_loops_baseline, tomo_loops_avx2, tomo_loops_avx512;

#endif
