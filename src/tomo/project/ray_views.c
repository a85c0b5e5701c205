#include "tomo/project/ray_views.h"

#include "tomo/geometry/shadow.h"

/* Rounding may leave this share of a part that should be 0. */
static const double rounding = 1e-9;

static struct triple triple_of(struct vector a) {
    return (struct triple){.x = (float)a.x, .y = (float)a.y, .z = (float)a.z};
}

static struct vector step_in_voxels(const struct voxel_grid *grid, struct vector step) {
    return vector_of(step.x / grid->width, -step.y / grid->width, step.z / grid->thickness);
}

static struct view view_in_voxels(const struct geometry *geometry, const struct voxel_grid *grid,
                                  int64_t index) {
    const struct view view = geometry_view(geometry, index);
    const struct vector middle =
        vector_of(0, 0, grid->first_height + (double)(grid->slices - 1) / 2 * grid->thickness);
    const struct vector source =
        geometry->beam == BEAM_CONE ? vector_difference(view.source, middle) : view.source;
    return (struct view){.source = step_in_voxels(grid, source),
                         .middle = step_in_voxels(grid, vector_difference(view.middle, middle)),
                         .column_step = step_in_voxels(grid, view.column_step),
                         .row_step = step_in_voxels(grid, view.row_step)};
}

/* The same rays, with the detector at the grid's middle. The step between rows slides along them
 * until it is steepest, which makes laminography's views upright. */
static struct view parallel_near_grid(struct view view) {
    const struct vector rays = vector_unit(view.source);
    const struct vector level = vector_of(rays.x, rays.y, 0);
    view.source = rays;
    view.middle = vector_moved(view.middle, rays, -vector_dot(view.middle, rays));
    if (vector_length(level) > 0.5)
        view.row_step = vector_moved(view.row_step, rays,
                                     -vector_dot(view.row_step, level) / vector_dot(level, level));
    return view;
}

/* The same rays, with the detector as far from the source as the grid's middle is. */
static struct view cone_near_grid(struct view view) {
    const struct vector ray = vector_difference(view.middle, view.source);
    const double scale = fmax(vector_length(view.source), 1) / vector_length(ray);
    view.middle = vector_moved(view.source, ray, scale);
    view.column_step = vector_scaled(view.column_step, scale);
    view.row_step = vector_scaled(view.row_step, scale);
    return view;
}

/* With position − start = a·first + b·second + c·third, the map that gives a. */
static struct position_map coordinate(struct vector start, struct vector first,
                                      struct vector second, struct vector third) {
    const struct linear_form form = linear_form_of_coordinate(start, first, second, third);
    return (struct position_map){.slope = triple_of(form.slope), .offset = (float)form.offset};
}

static struct pixel_map pixel_map_of(const struct view *view, struct vector middle, double scale) {
    return (struct pixel_map){.middle = triple_of(vector_scaled(middle, scale)),
                              .column = triple_of(vector_scaled(view->column_step, scale)),
                              .row = triple_of(vector_scaled(view->row_step, scale))};
}

static struct ray_view parallel_rays(const struct view *view) {
    return (struct ray_view){
        .point = pixel_map_of(view, view->middle, 1),
        .direction = {.middle = triple_of(view->source)},
        .column = coordinate(view->middle, view->column_step, view->row_step, view->source),
        .row = coordinate(view->middle, view->row_step, view->column_step, view->source),
        .depth = {.offset = 1}};
}

static struct ray_view cone_rays(const struct geometry *geometry, const struct view *view) {
    const struct vector ray = vector_difference(view->middle, view->source);
    const double longest = vector_length(ray) +
                           vector_length(view->column_step) * (double)geometry->columns +
                           vector_length(view->row_step) * (double)geometry->rows;
    return (struct ray_view){
        .point = pixel_map_of(view, view->middle, 1),
        .direction = pixel_map_of(view, ray, 1 / longest),
        .column = coordinate(view->source, view->column_step, view->row_step, ray),
        .row = coordinate(view->source, view->row_step, view->column_step, ray),
        .depth = coordinate(view->source, ray, view->column_step, view->row_step)};
}

/* An axis is ruled out if another one, with one sign, is steeper in all corners of the detector. */
static bool may_be_steepest(const struct geometry *geometry, const struct ray_view *view,
                            enum ray_axis axis) {
    struct triple low = {.y = INFINITY, .z = INFINITY};
    struct triple high = {.y = -INFINITY, .z = -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        const float u = (float)(geometry->columns - 1) * (corner & 1 ? 0.5F : -0.5F);
        const float v = (float)(geometry->rows - 1) * (corner & 2 ? 0.5F : -0.5F);
        const struct triple direction = triple_facing(pixel_map_at(&view->direction, u, v), axis);
        const float own = fabsf(direction.x) + 1e-5F;
        low.y = fminf(low.y, direction.y - own);
        low.z = fminf(low.z, direction.z - own);
        high.y = fmaxf(high.y, direction.y + own);
        high.z = fmaxf(high.z, direction.z + own);
    }
    return low.y <= 0 && low.z <= 0 && high.y >= 0 && high.z >= 0;
}

static bool is_upright(const struct voxel_grid *grid, const struct ray_view *view) {
    const struct triple slope = view->depth.slope;
    const float least_depth = view->depth.offset - fabsf(slope.x) * (float)(grid->columns + 2) / 2 -
                              fabsf(slope.y) * (float)(grid->rows + 2) / 2;
    return view->point.row.x == 0 && view->point.row.y == 0 && !(view->axes & 1 << RAY_Z) &&
           fabsf(view->point.row.z) * least_depth * RAY_MOST_REACH > 1.01F;
}

static struct ray_view ray_view_at(const struct geometry *geometry, const struct voxel_grid *grid,
                                   int64_t index) {
    const bool is_cone = geometry->beam == BEAM_CONE;
    struct view view = view_in_voxels(geometry, grid, index);
    view = is_cone ? cone_near_grid(view) : parallel_near_grid(view);
    if (hypot(view.row_step.x, view.row_step.y) < rounding * fabs(view.row_step.z))
        view.row_step = vector_of(0, 0, view.row_step.z);
    struct ray_view rays = is_cone ? cone_rays(geometry, &view) : parallel_rays(&view);
    for (enum ray_axis axis = RAY_X; axis < RAY_AXES; axis++)
        rays.axes |= may_be_steepest(geometry, &rays, axis) << axis;
    return rays;
}

bool ray_views_fill(const struct geometry *geometry, const struct voxel_grid *grid,
                    struct ray_view *views) {
    bool all_upright = true;
    for (int64_t index = 0; index < geometry->count; index++) {
        views[index] = ray_view_at(geometry, grid, index);
        all_upright = all_upright && is_upright(grid, &views[index]);
    }
    return all_upright;
}
