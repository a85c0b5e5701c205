#include "tomo/geometry/geometry.h"

#include "tomo/geometry/shadow.h"
#include "tomo/prepare/preparation.h"

#include <assert.h>

/* A pixel's width at the origin, across the rays of the first view, in mm. */
static double pixel_at_origin(const struct scan *scan) {
    if (!scan->views || scan->pixel_size > 0)
        return scan_voxel_size(scan) / 1e3;
    return view_pixel_at_origin(scan->views, scan->beam_of_views);
}

struct geometry geometry_of_scan(const struct scan *scan, double center, int bin, int row_bin) {
    assert(bin >= 1 && row_bin >= 1);
    const double central_row = (double)(scan->rows - 1) / 2 + scan->central_row_offset;
    const enum beam orbit_beam = scan_is_cone(scan) ? BEAM_CONE : BEAM_PARALLEL;
    return (struct geometry){.beam = scan->views ? scan->beam_of_views : orbit_beam,
                             .count = scan->frames[ROLE_PROJECTION],
                             .rows = scan->rows / row_bin,
                             .columns = scan->columns / bin,
                             .orbit = {.source = scan_source_pixels(scan) / bin,
                                       .aspect = scan_pixel_aspect(scan) * row_bin / bin,
                                       .center = binned_position(center, bin),
                                       .central_row = binned_position(central_row, row_bin),
                                       .roll = scan->roll,
                                       .laminography = scan->laminography,
                                       .angles = scan->angles,
                                       .shifts = scan->shifts,
                                       .heights = scan->heights},
                             .free_views = scan->views,
                             .bin = bin,
                             .row_bin = row_bin,
                             .columns_left_over = (int)(scan->columns % bin),
                             .rows_left_over = (int)(scan->rows % row_bin),
                             .millimetres = pixel_at_origin(scan) * bin};
}

struct geometry geometry_part(const struct geometry *geometry, struct range views) {
    assert(views.start >= 0 && views.stop <= geometry->count);
    struct geometry part = *geometry;
    part.count = range_length(views);
    if (part.orbit.angles)
        part.orbit.angles += views.start;
    if (part.orbit.shifts)
        part.orbit.shifts += views.start;
    if (part.orbit.heights)
        part.orbit.heights += views.start;
    if (part.free_views)
        part.free_views += views.start;
    return part;
}

bool geometry_is_upright(const struct geometry *geometry) {
    return !geometry->free_views && geometry->orbit.laminography == 0 && !geometry->orbit.heights;
}

bool geometry_is_straight(const struct geometry *geometry) {
    return !geometry->free_views && geometry->orbit.roll == 0 && !geometry->orbit.shifts;
}

struct shift geometry_shift(const struct geometry *geometry, int64_t index) {
    const struct shift *shifts = geometry->orbit.shifts;
    if (!shifts)
        return (struct shift){0};
    return (struct shift){.columns = shifts[index].columns / geometry->bin,
                          .rows = shifts[index].rows / geometry->row_bin};
}

double geometry_height(const struct geometry *geometry, int64_t index) {
    if (!geometry->orbit.heights)
        return 0;
    assert(geometry->millimetres > 0);
    return geometry->orbit.heights[index] / geometry->millimetres;
}

struct placement geometry_placement(const struct geometry *geometry) {
    if (geometry->orbit.placement)
        return *geometry->orbit.placement;
    return (struct placement){.x = {.x = 1}, .y = {.y = 1}, .z = {.z = 1}};
}

static struct view view_on_orbit(const struct geometry *geometry, int64_t index) {
    const struct orbit *orbit = &geometry->orbit;
    const double angle = orbit->angles[index];
    const struct vector axis = vector_of(0, 0, 1);
    const struct vector across = vector_of(cos(angle), sin(angle), 0);
    const struct vector along = vector_of(-sin(angle), cos(angle), 0);
    const struct vector rays = vector_moved(vector_scaled(along, cos(orbit->laminography)), axis,
                                            sin(orbit->laminography));
    const struct vector up = vector_cross(across, rays);
    const struct vector origin = vector_scaled(axis, geometry_height(geometry, index));

    struct view view;
    view.source = geometry->beam == BEAM_CONE ? vector_moved(origin, rays, -orbit->source) : rays;
    view.column_step = vector_moved(vector_scaled(across, cos(orbit->roll)), up, sin(orbit->roll));
    view.row_step = vector_scaled(vector_cross(view.column_step, rays), orbit->aspect);
    const struct shift shift = geometry_shift(geometry, index);
    const double columns = (double)(geometry->columns - 1) / 2 - orbit->center - shift.columns;
    const double rows = (double)(geometry->rows - 1) / 2 - orbit->central_row - shift.rows;
    view.middle =
        vector_moved(vector_moved(origin, view.column_step, columns), view.row_step, rows);
    return view;
}

static struct view free_view(const struct geometry *geometry, int64_t index) {
    const struct view *given = &geometry->free_views[index];
    const double scale = 1 / geometry->millimetres;
    struct vector middle = given->middle;
    middle = vector_moved(middle, given->column_step, -geometry->columns_left_over / 2.0);
    middle = vector_moved(middle, given->row_step, -geometry->rows_left_over / 2.0);
    return (struct view){.source = geometry->beam == BEAM_CONE ? vector_scaled(given->source, scale)
                                                               : vector_unit(given->source),
                         .middle = vector_scaled(middle, scale),
                         .column_step = vector_scaled(given->column_step, scale * geometry->bin),
                         .row_step = vector_scaled(given->row_step, scale * geometry->row_bin)};
}

struct view geometry_view(const struct geometry *geometry, int64_t index) {
    assert(index >= 0 && index < geometry->count);
    return geometry->free_views ? free_view(geometry, index) : view_on_orbit(geometry, index);
}

double geometry_field_radius(const struct geometry *geometry, bool joins_halves) {
    const double half = (double)geometry->columns / 2;
    return joins_halves ? half + fabs(geometry->orbit.center + 0.5 - half) : half;
}

struct voxel_grid geometry_upright_grid(const struct geometry *geometry, int64_t size) {
    const struct orbit *orbit = &geometry->orbit;
    return (struct voxel_grid){.slices = geometry->rows,
                               .rows = size,
                               .columns = size,
                               .width = 1,
                               .thickness = orbit->aspect,
                               .first_height = -orbit->central_row * orbit->aspect};
}

struct vector voxel_grid_point(const struct voxel_grid *grid, double slice, double row,
                               double column) {
    return vector_of((column - (double)(grid->columns - 1) / 2) * grid->width,
                     ((double)(grid->rows - 1) / 2 - row) * grid->width,
                     grid->first_height + slice * grid->thickness);
}
