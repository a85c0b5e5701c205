/* The formulas of Fourier gridding.
 *
 * Filtered back-projection with band-limited interpolation is the sum, over angles θ and
 * frequencies k of the padded rows, of weight(θ)·filter(k)·P(θ,k)·exp(2πi·k·t/padded), where t is
 * the pixel's distance along the detector. Each sample is spread onto a square grid with a small
 * kernel, the grid is transformed back, and the kernel's own transform is divided out.
 *
 * The grid's first index u is conjugate to the slice's rows and its second, v, to the columns: the
 * two passes of the inverse transform, with one transposition between them, leave the slice
 * upright. Two slices travel as the real and imaginary parts of one complex array. */
#ifndef TOMO_ANALYTIC_GRIDDING_H
#define TOMO_ANALYTIC_GRIDDING_H

#include "core/complex32.h"
#include "core/elementary.h"
#include "core/numbers.h"

enum { KERNEL_WIDTH = 5 };
#define KERNEL_RADIUS 2.5F
#define GRID_OVERSAMPLING 1.25

/* A projection. The table of them is sorted by direction. */
struct gridding_view {
    float step_u, step_v; /* grid cells from one frequency to the next */
    float cosine, sine;
    float weight;   /* the arc that it covers, times the scale of the output */
    float offset;   /* along the detector, from the axis to the pixel that the transform calls 0 */
    int32_t frame;  /* its place among the projections of a batch */
    float flat_mix; /* as in struct scan */
    int32_t origin; /* for a projector: the column at the start of its periodic row */
};

/* A run of views whose samples reach one tile of the grid. */
struct tile_piece {
    int32_t u, v; /* the tile's first cell, counted from frequency 0; beyond ±grid/2 it wraps */
    int32_t first_view; /* the run continues from the table's end to its start */
    int32_t views;
    int32_t partial; /* where a tile with several pieces keeps this one's sum; else −1 */
};

/* exp(β(√(1 − z²) − 1)), z = distance / radius: Barnett, Magland and af Klinteberg (2019). */
FORMULA float kernel_value(float distance, float beta) {
    const float inside = 1.0F - distance * distance * (1.0F / (KERNEL_RADIUS * KERNEL_RADIUS));
    const float value = quick_exp(beta * quick_sqrt(inside > 0 ? inside : 0.0F) - beta);
    return inside > 0 ? value : 0.0F;
}

/* Narrows [*low, *high] to the k for which k·step reaches `cells` cells that begin at `first`. */
FORMULA void narrow_to_cells(float step, float first, int cells, float *low, float *high) {
    const float inverse = 1.0F / (fabsf(step) > 1e-12F ? step : 1e-12F);
    const float a = (first - KERNEL_RADIUS) * inverse;
    const float b = (first + (float)(cells - 1) + KERNEL_RADIUS) * inverse;
    const float near = a < b ? a : b;
    const float far = a < b ? b : a;
    *low = near > *low ? near : *low;
    *high = far < *high ? far : *high;
}

/* How many of a view's frequencies up to ±highest reach a tile, and the first of them. */
FORMULA int tile_samples(const struct gridding_view *view, const struct tile_piece *piece,
                         int width, int height, int highest, int *first) {
    float low = (float)-highest;
    float high = (float)highest;
    narrow_to_cells(view->step_u, (float)piece->u, width, &low, &high);
    narrow_to_cells(view->step_v, (float)piece->v, height, &low, &high);
    if (!(low <= high)) {
        *first = 0;
        return 0;
    }
    *first = (int)ceilf(low);
    return (int)floorf(high) - *first + 1;
}

/* exp(2πi·k·shift/padded), which moves a row's origin to `shift`. */
FORMULA struct complex32 shift_phase(int k, float shift, int padded) {
    return complex_phase((float)(2 * PI) / (float)padded * (float)k * shift);
}

/* Gives the slices of a pair a factor each. With Z = A + iB for real rows, A(k) and iB(k) are
 * (Z(k) ± conj Z(−k))/2. */
FORMULA struct complex32 pair_product(struct complex32 at_k, struct complex32 at_minus_k,
                                      struct complex32 first, struct complex32 second) {
    const struct complex32 a = {(at_k.re + at_minus_k.re) / 2, (at_k.im - at_minus_k.im) / 2};
    const struct complex32 b = {at_k.re - a.re, at_k.im - a.im};
    const struct complex32 p = complex_product(a, first);
    const struct complex32 q = complex_product(b, second);
    const struct complex32 sum = {p.re + q.re, p.im + q.im};
    return sum;
}

#endif
