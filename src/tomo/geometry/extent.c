#include "tomo/geometry/extent.h"

#include "tomo/geometry/shadow.h"

/* The share of its width by which a detector must be off the axis to widen the field. */
static const double wide_offset = 1.0 / 8;

/* The voxels that are tried along each side of a grid, and the views that they are tried in. */
enum { SAMPLES = 12, MOST_SAMPLED_VIEWS = 16384 };

static struct extent extent_of_orbit(const struct geometry *geometry, int64_t field) {
    const struct orbit *orbit = &geometry->orbit;
    const double off_middle = fabs(orbit->central_row - (double)(geometry->rows - 1) / 2);
    double height = ((double)geometry->rows + 2 * off_middle) * orbit->aspect;
    for (int64_t index = 0; index < geometry->count; index++)
        height = fmax(height, 2 * fabs(geometry_height(geometry, index)));
    return (struct extent){.diameter = (double)field, .height = height};
}

/* The detector, moved along the rays until its plane holds the origin. */
static struct view view_at_origin(const struct geometry *geometry, int64_t index) {
    struct view view = geometry_view(geometry, index);
    const struct vector normal = vector_cross(view.column_step, view.row_step);
    if (geometry->beam == BEAM_PARALLEL) {
        const double way = vector_dot(view.middle, normal) / vector_dot(view.source, normal);
        view.middle = vector_moved(view.middle, view.source, -way);
        return view;
    }
    const struct vector ray = vector_difference(view.middle, view.source);
    const double scale = -vector_dot(view.source, normal) / vector_dot(ray, normal);
    view.middle = vector_moved(view.source, ray, scale);
    view.column_step = vector_scaled(view.column_step, scale);
    view.row_step = vector_scaled(view.row_step, scale);
    return view;
}

static struct extent extent_of_free_views(const struct geometry *geometry) {
    struct extent extent = {0};
    double mean_offset = 0;
    for (int64_t index = 0; index < geometry->count; index++) {
        const struct view view = view_at_origin(geometry, index);
        const struct vector row = vector_scaled(view.column_step, (double)geometry->columns);
        const struct vector column = vector_scaled(view.row_step, (double)geometry->rows);
        extent.diameter =
            fmax(extent.diameter, fmax(vector_level_length(row), vector_level_length(column)));
        extent.height = fmax(extent.height, fmax(fabs(row.z), fabs(column.z)));
        extent.height = fmax(extent.height, 2 * fabs(view.middle.z));
        mean_offset += vector_level_length(view.middle) / (double)geometry->count;
    }
    if (mean_offset > wide_offset * extent.diameter)
        extent.diameter += 2 * mean_offset;
    return extent;
}

struct extent extent_of_geometry(const struct geometry *geometry, int64_t field) {
    return geometry->free_views ? extent_of_free_views(geometry) : extent_of_orbit(geometry, field);
}

struct voxel_grid extent_centred_grid(const int64_t shape[3], double width) {
    return (struct voxel_grid){.slices = shape[0],
                               .rows = shape[1],
                               .columns = shape[2],
                               .width = width,
                               .thickness = width,
                               .first_height = -(double)(shape[0] - 1) / 2 * width};
}

/* The point that lies those shares of the way through a box, from its outer faces. */
static struct vector point_in(const struct voxel_grid *grid, struct box voxels, double slice,
                              double row, double column) {
    return voxel_grid_point(
        grid, (double)voxels.frames.start - 0.5 + slice * (double)range_length(voxels.frames),
        (double)voxels.rows.start - 0.5 + row * (double)range_length(voxels.rows),
        (double)voxels.columns.start - 0.5 + column * (double)range_length(voxels.columns));
}

int64_t extent_view_with_source_inside(const struct geometry *geometry,
                                       const struct voxel_grid *grid, struct box voxels) {
    if (geometry->beam == BEAM_PARALLEL)
        return -1;
    const struct vector low = point_in(grid, voxels, 0, 1, 0);
    const struct vector high = point_in(grid, voxels, 1, 0, 1);
    for (int64_t index = 0; index < geometry->count; index++) {
        const struct vector source = geometry_view(geometry, index).source;
        if (source.x >= low.x && source.x <= high.x && source.y >= low.y && source.y <= high.y &&
            source.z >= low.z && source.z <= high.z)
            return index;
    }
    return -1;
}

static bool sees(const struct geometry *geometry, const struct projection_matrix *matrix,
                 struct vector point) {
    const double depth = linear_form_at(matrix->depth, point);
    const double column = linear_form_at(matrix->column, point) + depth / 2;
    const double row = linear_form_at(matrix->row, point) + depth / 2;
    return depth > 0 && column >= 0 && column <= (double)geometry->columns * depth && row >= 0 &&
           row <= (double)geometry->rows * depth;
}

/* The middle of one of the equal parts into which the samples cut a side. */
static double sample_place(int number) {
    return (number % SAMPLES + 0.5) / SAMPLES;
}

double extent_share_seen(const struct geometry *geometry, const struct voxel_grid *grid,
                         struct box voxels) {
    enum { COUNT = SAMPLES * SAMPLES * SAMPLES };
    struct vector unseen[COUNT];
    for (int i = 0; i < COUNT; i++)
        unseen[i] = point_in(grid, voxels, sample_place(i / SAMPLES / SAMPLES),
                             sample_place(i / SAMPLES), sample_place(i));
    int left = COUNT;
    const int64_t step = divide_up(geometry->count, MOST_SAMPLED_VIEWS);
    for (int64_t index = 0; index < geometry->count; index += step) {
        const struct projection_matrix matrix = shadow_matrix(geometry, index);
        for (int i = left - 1; i >= 0; i--)
            if (sees(geometry, &matrix, unseen[i]))
                unseen[i] = unseen[--left];
    }
    return 1 - (double)left / COUNT;
}
