/* Back-projection of filtered frames onto any grid, by a projection matrix for each view.
 *
 * Points are given by a voxel's column, row and slice in the whole grid, and rows of the detector
 * count from its first, so that no number depends on the band. */
#ifndef TOMO_ANALYTIC_DIRECT_PASSES_H
#define TOMO_ANALYTIC_DIRECT_PASSES_H

#include "tomo/analytic/cone_passes.h"

/* The place (column/depth, row/depth) in a filtered frame. The depth is 0 at a cone's source, and
 * 1 in the detector's plane and all through a parallel beam. */
struct homogeneous {
    float column, row, depth;
};

/* Where the first voxel falls, and what each step in the grid adds. */
struct __attribute__((aligned(16))) direct_matrix {
    struct homogeneous origin, per_column, per_row, per_slice;
};

FORMULA struct homogeneous homogeneous_moved(struct homogeneous start, struct homogeneous step,
                                             float steps) {
    const struct homogeneous moved = {.column = start.column + steps * step.column,
                                      .row = start.row + steps * step.row,
                                      .depth = start.depth + steps * step.depth};
    return moved;
}

FORMULA struct homogeneous direct_project(const struct direct_matrix *matrix, float column,
                                          float row, float slice) {
    const struct homogeneous in_slice = homogeneous_moved(matrix->origin, matrix->per_slice, slice);
    return homogeneous_moved(homogeneous_moved(in_slice, matrix->per_row, row), matrix->per_column,
                             column);
}

/* No voxel that is kept lies so near the source. */
#define DIRECT_LEAST_DEPTH 0.005F

/* A coordinate as the pixel before it and the way on to the next. */
struct between {
    int pixel;
    float fraction;
};

/* Of a coordinate from 0 to 2²³. */
FORMULA struct between between_pixels(float coordinate) {
#ifdef __CUDA_ARCH__
    /* Floats from 2²³ on are whole numbers, and an addition is far quicker than a conversion. */
    const float offset = 8388608.0F;
    const float whole = __fadd_rd(coordinate, offset);
    const struct between place = {.pixel = (int)(float_bits(whole) - float_bits(offset)),
                                  .fraction = coordinate - (whole - offset)};
#else
    const struct between place = {.pixel = (int)coordinate,
                                  .fraction = coordinate - (float)(int)coordinate};
#endif
    return place;
}

FORMULA float direct_interpolate(const float *frame, int pitch, float column, float row) {
    const struct between x = between_pixels(column);
    const struct between y = between_pixels(row);
    const int place = y.pixel * pitch + x.pixel;
    const float above = frame[place] + x.fraction * (frame[place + 1] - frame[place]);
    const float below =
        frame[place + pitch] + x.fraction * (frame[place + pitch + 1] - frame[place + pitch]);
    return above + y.fraction * (below - above);
}

/* The columns at each side of a filtered frame that are 0, as is then all beyond them. */
enum { DIRECT_BORDER = 4 };

/* Some rows of filtered frames. The last row is there twice, to have one to interpolate towards. */
struct direct_frames {
    struct grid grid; /* its columns are a multiple of DIRECT_BORDER */
    int first_row;
    float *values;
};

/* What one frame adds to a voxel. Above and below the frame, its edge repeats. */
FORMULA float direct_sample(const struct direct_frames *frames, const float *frame,
                            struct homogeneous point) {
    const float magnification = 1.0F / higher(point.depth, DIRECT_LEAST_DEPTH);
    const float column =
        confined(point.column * magnification, 0.0F, (float)(frames->grid.columns - 2));
    const float row = confined(point.row * magnification - (float)frames->first_row, 0.0F,
                               (float)(frames->grid.rows - 2));
    return magnification * magnification *
           direct_interpolate(frame, frames->grid.columns, column, row);
}

/* A function of a voxel's column, row and slice. */
struct voxel_form {
    float origin, per_column, per_row, per_slice;
};

FORMULA float voxel_form_at(struct voxel_form form, float column, float row, float slice) {
    return form.origin + column * form.per_column + row * form.per_row + slice * form.per_slice;
}

/* The voxels that get a value: those within `radius` of the axis that meet the detector's rows at
 * some angle of the turn. Lengths are as in struct orbit. */
struct direct_field {
    struct voxel_form x, y, z; /* in the orbit's own frame, where z is along its axis */
    float radius;
    float curvature;    /* 1 / the source's distance; 0 in a parallel beam */
    float cosine, sine; /* of the laminography angle */
    float bottom, top;  /* the detector's edges, along `up` */
};

FORMULA float direct_field_distance(const struct direct_field *field, float column, float row,
                                    float slice) {
    const float x = voxel_form_at(field->x, column, row, slice);
    const float y = voxel_form_at(field->y, column, row, slice);
    return sqrtf(x * x + y * y);
}

/* How far up the detector a point falls that lies `along` beyond the axis. */
FORMULA float direct_field_height(const struct direct_field *field, float along, float z) {
    const float depth = 1 + (along * field->cosine + z * field->sine) * field->curvature;
    return (z * field->cosine - along * field->sine) / higher(depth, DIRECT_LEAST_DEPTH);
}

FORMULA bool direct_field_holds(const struct direct_field *field, float column, float row,
                                float slice) {
    const float distance = direct_field_distance(field, column, row, slice);
    const float z = voxel_form_at(field->z, column, row, slice);
    const float near = direct_field_height(field, -distance, z);
    const float far = direct_field_height(field, distance, z);
    return distance <= field->radius && lower(near, far) <= field->top &&
           higher(near, far) >= field->bottom;
}

/* Adds some frames to the sums of a band of slices. Sums outside the field may get anything. */
struct direct_projection {
    struct direct_frames frames;
    const struct direct_matrix *matrices; /* of those frames */
    bool is_level; /* in no view do the column and the depth change from slice to slice */
    struct direct_field field;
    struct grid grid;
    int first_slice;
    bool is_first; /* the sums hold nothing yet */
    float *sums;
};

/* Keeps the middle columns of frames that come from the filter, and smooths them from row to row
 * where the voxels are coarser than the rows. */
struct direct_keep_pass {
    struct cone_frames from;
    struct direct_frames to; /* they go behind the frames that it has */
    int reach;               /* rows to each side */
    const float *weights;
};

FORMULA int direct_keep_at(const struct direct_keep_pass *pass, int x, int y, int z) {
    const struct grid from = pass->from.grid;
    const int columns = pass->to.grid.columns;
    const int column = x + (from.columns - columns) / 2;
    const int row = within(y, from.rows);
    float sum = 0;
    for (int away = -pass->reach; away <= pass->reach; away++) {
        const struct complex32 pair =
            pass->from.pairs[grid_place(from, column, within(row + away, from.rows), z / 2)];
        sum += pass->weights[pass->reach + away] * (z % 2 ? pair.im : pair.re);
    }
    const bool is_border = x < DIRECT_BORDER || x >= columns - DIRECT_BORDER;
    pass->to.values[grid_place(pass->to.grid, x, y, pass->to.grid.frames + z)] =
        is_border ? 0 : sum;
    return COUNT_NOTHING;
}

/* Stores finished sums, and 0 outside the field. */
struct direct_store_pass {
    struct direct_field field;
    struct grid grid;
    int first_slice;
    const float *sums;
    float *output;
};

FORMULA int direct_store_at(const struct direct_store_pass *pass, int x, int y, int z) {
    const int64_t place = grid_place(pass->grid, x, y, z);
    const bool is_seen =
        direct_field_holds(&pass->field, (float)x, (float)y, (float)(pass->first_slice + z));
    pass->output[place] = is_seen ? pass->sums[place] : 0.0F;
    return COUNT_NOTHING;
}

/* False only if no voxel of a block, of that size and from that voxel on, is in the field. */
FORMULA bool direct_field_meets(const struct direct_field *field, struct grid block, int column,
                                int row, int slice) {
    const float columns = (float)block.columns / 2;
    const float rows = (float)block.rows / 2;
    const float slices = (float)block.frames / 2;
    const float reach = columns * hypotf(field->x.per_column, field->y.per_column) +
                        rows * hypotf(field->x.per_row, field->y.per_row) +
                        slices * hypotf(field->x.per_slice, field->y.per_slice);
    return direct_field_distance(field, (float)column + columns, (float)row + rows,
                                 (float)slice + slices) <= field->radius + reach;
}

#endif
