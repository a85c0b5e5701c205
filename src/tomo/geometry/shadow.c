#include "tomo/geometry/shadow.h"

/* Rounding must not lose a pixel that a ray only grazes. */
static const double slack = 1e-3;

static struct linear_form form_through(struct vector zero, struct vector slope) {
    return (struct linear_form){.slope = slope, .offset = -vector_dot(slope, zero)};
}

struct linear_form linear_form_of_coordinate(struct vector start, struct vector first,
                                             struct vector second, struct vector third) {
    const struct vector normal = vector_cross(second, third);
    return form_through(start, vector_scaled(normal, 1 / vector_dot(normal, first)));
}

struct projection_matrix shadow_matrix(const struct geometry *geometry, int64_t index) {
    const struct view view = geometry_view(geometry, index);
    struct vector corner = view.middle;
    corner = vector_moved(corner, view.column_step, -(double)(geometry->columns - 1) / 2);
    corner = vector_moved(corner, view.row_step, -(double)(geometry->rows - 1) / 2);
    if (geometry->beam == BEAM_PARALLEL)
        return (struct projection_matrix){
            .column =
                linear_form_of_coordinate(corner, view.column_step, view.row_step, view.source),
            .row = linear_form_of_coordinate(corner, view.row_step, view.column_step, view.source),
            .depth = {.offset = 1}};
    const struct vector ray = vector_difference(corner, view.source);
    return (struct projection_matrix){
        .column = linear_form_of_coordinate(view.source, view.column_step, view.row_step, ray),
        .row = linear_form_of_coordinate(view.source, view.row_step, view.column_step, ray),
        .depth = linear_form_of_coordinate(view.source, ray, view.column_step, view.row_step)};
}

static double end_of(struct range range, bool is_last, double reach) {
    return is_last ? (double)range.stop - 1 + reach : (double)range.start - reach;
}

static struct range pixels_around(double low, double high, int64_t length) {
    const double first = fmin(fmax(floor(low - slack), 0), (double)length);
    const double stop = fmin(fmax(ceil(high + slack) + 1, first), (double)length);
    return (struct range){(int64_t)first, (int64_t)stop};
}

struct box shadow_in_view(const struct geometry *geometry, int64_t index,
                          const struct voxel_grid *grid, struct box voxels, double reach) {
    const struct projection_matrix matrix = shadow_matrix(geometry, index);
    struct box shadow = {.frames = {index, index + 1},
                         .rows = {0, geometry->rows},
                         .columns = {0, geometry->columns}};
    double left = INFINITY;
    double right = -INFINITY;
    double top = INFINITY;
    double bottom = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        const struct vector point = voxel_grid_point(grid, end_of(voxels.frames, corner & 4, reach),
                                                     end_of(voxels.rows, corner & 2, reach),
                                                     end_of(voxels.columns, corner & 1, reach));
        const double depth = linear_form_at(matrix.depth, point);
        if (depth <= 0)
            return shadow;
        const double column = linear_form_at(matrix.column, point) / depth;
        const double row = linear_form_at(matrix.row, point) / depth;
        left = fmin(left, column);
        right = fmax(right, column);
        top = fmin(top, row);
        bottom = fmax(bottom, row);
    }
    shadow.rows = pixels_around(top, bottom, geometry->rows);
    shadow.columns = pixels_around(left, right, geometry->columns);
    return shadow;
}

struct box shadow_of_voxels(const struct geometry *geometry, const struct voxel_grid *grid,
                            struct box voxels, double reach) {
    struct box all = box_of_size(0, 0, 0);
    for (int64_t index = 0; index < geometry->count; index++) {
        const struct box one = shadow_in_view(geometry, index, grid, voxels, reach);
        if (box_size(one) == 0)
            continue;
        if (box_size(all) == 0)
            all = one;
        all.frames.stop = index + 1;
        all.rows = range_hull(all.rows, one.rows);
        all.columns = range_hull(all.columns, one.columns);
    }
    return all;
}
