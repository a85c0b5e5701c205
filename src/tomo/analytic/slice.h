/* Where a slice's pixels lie. The axis is at row and column (size − 1)/2; x is right, y is up. */
#ifndef TOMO_ANALYTIC_SLICE_H
#define TOMO_ANALYTIC_SLICE_H

#include "core/numbers.h"
#include "tomo/analytic/gridding.h"

/* True for the pixels whose middle is within size/2 of the axis. */
FORMULA bool slice_inside(int row, int column, int size) {
    const uint32_t y = (uint32_t)(2 * row - size + 1);
    const uint32_t x = (uint32_t)(2 * column - size + 1);
    return (uint64_t)(x * x) + (uint64_t)(y * y) <= (uint64_t)size * (uint64_t)size;
}

/* The columns of a row for which slice_inside holds. */
FORMULA struct range slice_columns_inside(int row, int size) {
    const double y = 2.0 * row - size + 1;
    const int64_t first = (int64_t)ceil((size - 1 - sqrt((double)size * size - y * y)) / 2);
    const struct range columns = {first, size - first};
    return columns;
}

/* x·cos θ + y·sin θ: how far from the axis a pixel falls on the detector. */
FORMULA float slice_to_detector(const struct gridding_view *view, int row, int column, int size) {
    const float middle = (float)(size - 1) / 2;
    return ((float)column - middle) * view->cosine + (middle - (float)row) * view->sine;
}

/* The filter at place k of a row's transform, for direct back-projection. The factor (−1)^k moves
 * the axis from the row's start to its middle, so that the pixels read a plain interval. */
FORMULA float centered_response(const float *response, int k, int padded) {
    return (k % 2 ? -1.0F : 1.0F) * response[k <= padded / 2 ? k : padded - k];
}

#endif
