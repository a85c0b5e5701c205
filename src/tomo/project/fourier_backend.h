/* What a back end does for the Fourier projector, and how it reads and writes the caller's arrays.
 *
 * The adjoint is gridding (tomo/analytic/gridding.h) with no filter. The forward projection is the
 * transpose of each of its steps, in the opposite order. */
#ifndef TOMO_PROJECT_FOURIER_BACKEND_H
#define TOMO_PROJECT_FOURIER_BACKEND_H

#include "core/device.h"
#include "tomo/analytic/geometry.h"

/* For each slice of a batch, some lines: rows of the slices' square, or views. */
struct slice_lines {
    float *data; /* the first slice's first line's first column */
    int64_t slice_pitch, line_pitch;
    int first_line, lines, first_column, columns;
};

struct fourier_batch {
    int slices;
    struct slice_lines voxels, projections;
    bool adds; /* to what the target holds */
};

struct fourier_backend {
    int best_slices;
    /* The device memory that a plan for batches of `slices` takes. An outline will do. */
    int64_t (*workspace_bytes)(const struct device *device, const struct tomo_geometry *geometry,
                               int slices);
    /* Allocates everything. The geometry must outlive the plan. Destroy it even after failure. */
    status (*plan)(struct device *device, const struct tomo_geometry *geometry, int slices,
                   void **plan);
    /* These two may only queue their work. */
    status (*forward)(void *plan, const struct fourier_batch *batch);
    status (*adjoint)(void *plan, const struct fourier_batch *batch);
    void (*destroy)(void *plan);
};

/* One line of two slices, and its place in the periodic complex row that is transformed. */
struct pair_line {
    float *first, *second; /* `second` is NULL for the last of an odd number of slices */
    int columns;           /* 0 if the caller's array lacks the line */
    int length, start;     /* of the periodic row, and the position there of the first column */
    float gain;
    const float *gains; /* a further one for each column, or NULL */
};

/* `origin` is the column at position 0. */
FORMULA struct pair_line pair_line_at(const struct slice_lines *lines, int slices, int pair,
                                      int line, int origin, int length) {
    const bool is_there = line >= lines->first_line && line < lines->first_line + lines->lines;
    const int64_t lines_before = is_there ? line - lines->first_line : 0;
    float *first = lines->data + 2 * (pair * lines->slice_pitch) + lines_before * lines->line_pitch;
    const struct pair_line found = {
        .first = first,
        .second = 2 * pair + 1 < slices ? first + lines->slice_pitch : NULL,
        .columns = is_there ? lines->columns : 0,
        .length = length,
        .start = wrapped((lines->first_column - origin) % length, length),
        .gain = 1,
        .gains = NULL};
    return found;
}

FORMULA struct pair_line pair_line_of_view(const struct fourier_batch *batch, int pair,
                                           const struct gridding_view *view, int padded) {
    return pair_line_at(&batch->projections, batch->slices, pair, view->frame, view->origin,
                        padded);
}

FORMULA struct pair_line pair_line_of_row(const struct fourier_batch *batch, int pair, int row,
                                          const float *deapodization, int size, int grid) {
    struct pair_line line = pair_line_at(&batch->voxels, batch->slices, pair, row, size / 2, grid);
    line.gain = deapodization[row];
    line.gains = deapodization + batch->voxels.first_column;
    return line;
}

FORMULA float pair_line_gain(const struct pair_line *line, int column) {
    return line->gains ? line->gain * line->gains[column] : line->gain;
}

FORMULA struct complex32 pair_line_read(const struct pair_line *line, int column) {
    const struct complex32 value = {.re = line->first[column],
                                    .im = line->second ? line->second[column] : 0.0F};
    return complex_scaled(value, pair_line_gain(line, column));
}

FORMULA void pair_line_write(const struct pair_line *line, int column, struct complex32 value,
                             bool adds) {
    value = complex_scaled(value, pair_line_gain(line, column));
    if (adds) {
        value.re += line->first[column];
        value.im += line->second ? line->second[column] : 0.0F;
    }
    line->first[column] = value.re;
    if (line->second)
        line->second[column] = value.im;
}

#endif
