#include "tomo/analytic/direct.h"

#include "core/memory.h"
#include "tomo/geometry/shadow.h"

#include <stdlib.h>

/* Of the field's diameter, a little more than to a square's corner. */
static const double laminography_radius = 0.75;
/* Rounding must not lose a row. */
static const float row_slack = 0.01F;
/* Columns from slice to slice, as rounding leaves in a list of views. */
static const float negligible = 1e-5F;

/* What the cone beam's weights read of a scan. */
static struct scan scan_of(const struct geometry *geometry) {
    return (struct scan){.frames = {[ROLE_PROJECTION] = geometry->count},
                         .angles = (double *)geometry->orbit.angles,
                         .pixel_size = 1e3 * geometry->millimetres};
}

static struct voxel_form form_on_grid(struct linear_form form, const struct voxel_grid *grid) {
    return (struct voxel_form){.origin =
                                   (float)linear_form_at(form, voxel_grid_point(grid, 0, 0, 0)),
                               .per_column = (float)(form.slope.x * grid->width),
                               .per_row = (float)(-form.slope.y * grid->width),
                               .per_slice = (float)(form.slope.z * grid->thickness)};
}

static struct voxel_form coordinate_along(struct vector direction, struct vector origin,
                                          const struct voxel_grid *grid) {
    const struct linear_form form = {.slope = direction, .offset = -vector_dot(direction, origin)};
    return form_on_grid(form, grid);
}

struct direct_field direct_field_of(const struct geometry *geometry, const struct voxel_grid *grid,
                                    int size) {
    const struct orbit *orbit = &geometry->orbit;
    const struct placement place = geometry_placement(geometry);
    const double bottom = (-0.5 - orbit->central_row) * orbit->aspect;
    return (struct direct_field){
        .x = coordinate_along(place.x, place.origin, grid),
        .y = coordinate_along(place.y, place.origin, grid),
        .z = coordinate_along(place.z, place.origin, grid),
        .radius = (float)(size * (orbit->laminography == 0 ? 0.5 : laminography_radius)),
        .curvature = geometry->beam == BEAM_CONE ? (float)(1 / orbit->source) : 0,
        .cosine = (float)cos(orbit->laminography),
        .sine = (float)sin(orbit->laminography),
        .bottom = (float)bottom,
        .top = (float)(bottom + (double)geometry->rows * orbit->aspect)};
}

/* Bounds on the grid's voxels in the field. */
struct bounds {
    double radius, least_depth;
};

static struct bounds bounds_of(const struct geometry *geometry, const struct voxel_grid *grid,
                               int size) {
    const struct direct_field field = direct_field_of(geometry, grid, size);
    double radius = 0;
    double least_along_axis = INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        const float column = corner & 1 ? (float)(grid->columns - 1) : 0;
        const float row = corner & 2 ? (float)(grid->rows - 1) : 0;
        const float slice = corner & 4 ? (float)(grid->slices - 1) : 0;
        radius = fmax(radius, direct_field_distance(&field, column, row, slice));
        least_along_axis =
            fmin(least_along_axis, voxel_form_at(field.z, column, row, slice) * field.sine);
    }
    radius = fmin(radius, field.radius);
    return (struct bounds){.radius = radius,
                           .least_depth =
                               1 + (least_along_axis - radius * field.cosine) * field.curvature};
}

status direct_check(const struct geometry *geometry, const struct voxel_grid *grid, int size) {
    const struct orbit *orbit = &geometry->orbit;
    const double depth = bounds_of(geometry, grid, size).least_depth;
    const double distance = orbit->source * geometry->millimetres;
    if (depth < 2 * DIRECT_LEAST_DEPTH)
        return fail_input("the source is inside the volume or beside it: along the central ray it "
                          "is %.4g mm from the axis, and the volume reaches %.4g mm towards it; "
                          "check the distances, or give a smaller --volume",
                          distance, (1 - depth) * distance);
    if (laminography_is_steep(orbit->laminography) || geometry->beam == BEAM_PARALLEL)
        return laminography_check_turn(geometry);
    const struct scan seen = scan_of(geometry);
    const struct cone_shape shape = {.source = orbit->source, .columns = geometry->columns};
    return cone_check_arc(&shape, &seen, orbit->center);
}

double direct_reach(const struct geometry *geometry, const struct voxel_grid *grid, int size) {
    const struct bounds bounds = bounds_of(geometry, grid, size);
    /* A fitted orbit's source may come a little nearer than its mean. */
    const double depth = bounds.least_depth - (geometry->free_views ? 0.25 : 0);
    return bounds.radius / fmax(depth, DIRECT_LEAST_DEPTH);
}

static float end_of(struct range range, bool is_last) {
    return (float)(is_last ? range.stop - 1 : range.start);
}

struct range direct_rows_for(const struct geometry *geometry, const struct direct_matrix *matrices,
                             struct box voxels) {
    const float last = (float)(geometry->rows - 1);
    float top = INFINITY;
    float bottom = -INFINITY;
    for (int64_t index = 0; index < geometry->count; index++) {
        for (int corner = 0; corner < 8; corner++) {
            const struct homogeneous point =
                direct_project(&matrices[index], end_of(voxels.columns, corner & 1),
                               end_of(voxels.rows, corner & 2), end_of(voxels.frames, corner & 4));
            if (point.depth < DIRECT_LEAST_DEPTH)
                return (struct range){0, geometry->rows};
            top = lower(top, point.row / point.depth);
            bottom = higher(bottom, point.row / point.depth);
        }
    }
    return (struct range){(int64_t)confined(top - row_slack, 0, last),
                          (int64_t)ceilf(confined(bottom + row_slack, 0, last)) + 1};
}

/* A voxel's length along `up`, in rows. */
static double rows_per_voxel(const struct geometry *geometry, const struct voxel_grid *grid) {
    const double tilt = geometry->orbit.laminography;
    return hypot(grid->thickness * cos(tilt), grid->width * sin(tilt)) / geometry->orbit.aspect;
}

int direct_smoothing_reach(const struct geometry *geometry, const struct voxel_grid *grid) {
    const double rows = rows_per_voxel(geometry, grid);
    return rows < 1.05 ? 0 : (int)fmin(floor(2 * rows), (double)geometry->rows);
}

/* Lanczos's kernel with two lobes, which passes what samples at a distance of 1 can hold. */
static double lanczos(double distance) {
    const double angle = PI / 2 * distance;
    return distance == 0 ? 1 : sin(2 * angle) * sin(angle) / (2 * angle * angle);
}

status direct_send_smoothing(const struct geometry *geometry, const struct voxel_grid *grid,
                             struct device *device, float *on_device) {
    const int reach = direct_smoothing_reach(geometry, grid);
    const int64_t count = 2 * reach + 1;
    float *weights = memory_zeroed(count, sizeof *weights);
    if (!weights)
        return fail_memory("the filter");
    const double rows = rows_per_voxel(geometry, grid);
    double sum = 0;
    for (int away = -reach; away <= reach; away++)
        sum += lanczos(away / rows);
    for (int away = -reach; away <= reach; away++)
        weights[reach + away] = (float)(lanczos(away / rows) / sum);
    device_copy_bytes(device, on_device, weights, count * (int64_t)sizeof *weights);
    free(weights);
    return STATUS_OK;
}

/* The source's speed over its distance from the detector, which is cos φ on an exact orbit. */
static double speed_factor(const struct geometry *geometry, int64_t index) {
    const struct placement place = geometry_placement(geometry);
    const struct vector source = geometry_view(geometry, index).source;
    if (geometry->beam == BEAM_PARALLEL)
        return vector_length(vector_cross(source, place.z));
    const struct vector away = vector_difference(source, place.origin);
    return vector_length(vector_cross(away, place.z)) / geometry->orbit.source;
}

status direct_make_views(const struct geometry *geometry, bool blends, int padded,
                         struct cone_view *views, struct cone_redundancy *redundancy) {
    const struct scan seen = scan_of(geometry);
    const double tilt = geometry->orbit.laminography;
    struct coverage coverage;
    status result = angles_coverage(seen.angles, geometry->count, &coverage);
    if (result)
        return result;
    const bool sides_differ = laminography_is_steep(tilt) || (tilt != 0 && coverage.full_turn);
    if (geometry->beam == BEAM_CONE && !sides_differ)
        result = cone_make_views(&seen, padded, views, redundancy);
    else
        result = cone_make_even_views(&seen, sides_differ || blends ? 2 * PI : PI, padded, views,
                                      redundancy);
    for (int64_t index = 0; index < geometry->count; index++)
        views[index].weight *= (float)speed_factor(geometry, index);
    return result;
}

static struct direct_matrix matrix_on_grid(struct projection_matrix matrix,
                                           const struct voxel_grid *grid) {
    const struct voxel_form column = form_on_grid(matrix.column, grid);
    const struct voxel_form row = form_on_grid(matrix.row, grid);
    const struct voxel_form depth = form_on_grid(matrix.depth, grid);
    return (struct direct_matrix){
        .origin = {.column = column.origin, .row = row.origin, .depth = depth.origin},
        .per_column = {.column = column.per_column,
                       .row = row.per_column,
                       .depth = depth.per_column},
        .per_row = {.column = column.per_row, .row = row.per_row, .depth = depth.per_row},
        .per_slice = {.column = column.per_slice, .row = row.per_slice, .depth = depth.per_slice}};
}

bool direct_make_matrices(const struct geometry *geometry, const struct voxel_grid *grid, int width,
                          struct direct_matrix *matrices) {
    /* The filter moves the axis's column to the middle. */
    const int moved = width / 2 - axis_at(geometry->orbit.center).column;
    bool is_level = true;
    for (int64_t index = 0; index < geometry->count; index++) {
        struct projection_matrix matrix = shadow_matrix(geometry, index);
        matrix.column.slope = vector_moved(matrix.column.slope, matrix.depth.slope, moved);
        matrix.column.offset += moved * matrix.depth.offset;
        matrices[index] = matrix_on_grid(matrix, grid);
        const struct homogeneous step = matrices[index].per_slice;
        is_level &= fabsf(step.column) + (float)width * fabsf(step.depth) < negligible;
    }
    return is_level;
}
