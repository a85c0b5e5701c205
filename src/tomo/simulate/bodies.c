#include "tomo/simulate/bodies.h"

#include "core/numbers.h"
#include "core/random.h"
#include "tomo/geometry/shadow.h"

const char body_fields[] =
    "gaussian, value, x, y, row, a, b, c, turn: in pixels from the axis (x right, y up), "
    "attenuation per pixel and degrees; row and c count rows, and z = 0 is at "
    "/phantom/central_row. With q = (x'/a)^2 + (y'/b)^2 + (row'/c)^2 in the body's "
    "own axes, a body adds value*exp(-q/2) if gaussian is 1, and else value where q < 1.";

/* Across, in units of the radius in view; along the axis, of half the height. The columns are those
 * of struct body: gaussian, value, x, y, row, a, b, c, turn. */
static const struct body ellipsoids[] = {{0, 1.0, 0.00, 0.00, 0.00, 0.88, 0.74, 1.10, 20},
                                         {0, -0.6, 0.00, 0.00, 0.00, 0.81, 0.67, 1.02, 20},
                                         {0, 0.3, -0.32, 0.10, 0.05, 0.27, 0.16, 0.55, 70},
                                         {0, -0.4, 0.36, 0.16, -0.10, 0.24, 0.13, 0.42, -35},
                                         {0, 0.6, 0.02, -0.36, 0.12, 0.10, 0.10, 0.30, 0},
                                         {0, 0.8, 0.00, 0.42, 0.00, 0.04, 0.04, 0.60, 0},
                                         {0, 0.15, 0.00, 0.00, -0.60, 0.35, 0.25, 0.18, 0},
                                         {0, 0.7, 0.10, 0.00, 0.62, 0.12, 0.12, 0.12, 0},
                                         {0, 0.9, -0.28, -0.36, 0.00, 0.02, 0.02, 0.25, 0},
                                         {0, -0.4, 0.32, -0.26, 0.00, 0.05, 0.03, 0.20, 45}};
static const struct body blobs[] = {{1, 1.0, 0.05, -0.04, 0.0, 0.17, 0.14, 1.2, 30},
                                    {1, 1.5, -0.40, 0.25, 0.3, 0.08, 0.08, 0.7, 0},
                                    {1, 2.0, 0.45, 0.30, -0.3, 0.06, 0.09, 0.6, 60},
                                    {1, 1.2, 0.10, -0.52, 0.1, 0.09, 0.06, 0.9, -20}};
static const struct body disc[] = {{0, 1.0, 0, 0, 0, 0.7, 0.7, 1e9, 0}};

/* The cylinder about the axis that the bodies fill. */
struct room {
    double radius;
    double middle_row, half_rows;
};

/* The pixels from a position to the nearer end of so many. */
static double to_nearer_end(double position, int64_t length) {
    return fmin(position + 0.5, (double)length - 0.5 - position);
}

/* The radius of the ball about the origin that rays to so many pixels from its shadow touch. */
static double radius_within(double pixels, double source) {
    pixels = fmax(1, pixels);
    return source > 0 ? pixels * source / hypot(pixels, source) : pixels;
}

static struct room room_in_free_views(const struct geometry *geometry) {
    double radius = INFINITY;
    for (int64_t i = 0; i < geometry->count; i++) {
        const struct view view = geometry_view(geometry, i);
        const struct projection_matrix matrix = shadow_matrix(geometry, i);
        const double column = matrix.column.offset / matrix.depth.offset;
        const double pixels =
            fmax(to_nearer_end(column, geometry->columns), (double)geometry->columns / 4);
        const double source = geometry->beam == BEAM_CONE ? vector_length(view.source) : 0;
        const double pixel = view_pixel_at_origin(&view, geometry->beam);
        radius = fmin(radius, radius_within(pixels * pixel, source));
    }
    return (struct room){.radius = radius,
                         .middle_row = geometry->orbit.central_row,
                         .half_rows = (double)geometry->rows / 3};
}

/* A plate whose shadow, radius·sin φ + half thickness·cos φ to either side, stays within the rows.
 */
static struct room flattened(struct room room, const struct geometry *geometry) {
    const struct orbit *orbit = &geometry->orbit;
    const double rows = to_nearer_end(orbit->central_row, geometry->rows);
    const double seen = radius_within(rows * orbit->aspect, orbit->source);
    room.radius = fmin(room.radius, 0.75 * seen / fabs(sin(orbit->laminography)));
    room.middle_row = orbit->central_row;
    room.half_rows = fmin(room.radius, seen) / 5 / orbit->aspect;
    return room;
}

static struct room room_on_orbit(const struct geometry *geometry) {
    const struct orbit *orbit = &geometry->orbit;
    double shift = 0;
    double height = 0;
    for (int64_t i = 0; i < geometry->count; i++) {
        shift = fmax(shift, fabs(geometry_shift(geometry, i).columns));
        height = fmax(height, fabs(geometry_height(geometry, i)));
    }
    struct room room = {.middle_row = (double)(geometry->rows - 1) / 2,
                        .half_rows = (double)geometry->rows / 2};
    const double furthest_row = room.half_rows + fabs(orbit->central_row - room.middle_row);
    const double side = to_nearer_end(orbit->center, geometry->columns);
    const double lean = furthest_row * orbit->aspect * fabs(sin(orbit->roll));
    room.radius = radius_within(fmax(side - shift - lean, side / 2), orbit->source);
    if (orbit->heights) {
        room.middle_row = orbit->central_row;
        room.half_rows = fmax(room.half_rows, height / orbit->aspect);
    } else if (orbit->laminography != 0) {
        room = flattened(room, geometry);
    }
    return room;
}

struct bodies bodies_place(const struct geometry *geometry, enum phantom_object object) {
    const struct body *const tables[] = {ellipsoids, blobs, disc};
    const size_t counts[] = {COUNT_OF(ellipsoids), COUNT_OF(blobs), COUNT_OF(disc)};
    const struct room room =
        geometry->free_views ? room_in_free_views(geometry) : room_on_orbit(geometry);
    /* Tilted rays would run along an endless cylinder. */
    const double longest = geometry->orbit.laminography != 0 ? 1.2 : INFINITY;
    struct bodies bodies = {.count = (int)counts[object]};
    for (int i = 0; i < bodies.count; i++) {
        const struct body *unit = &tables[object][i];
        bodies.list[i] = (struct body){.gaussian = unit->gaussian,
                                       .value = unit->value / room.radius,
                                       .x = unit->x * room.radius,
                                       .y = unit->y * room.radius,
                                       .row = room.middle_row + unit->row * room.half_rows,
                                       .a = unit->a * room.radius,
                                       .b = unit->b * room.radius,
                                       .c = fmin(unit->c, longest) * room.half_rows,
                                       .turn = unit->turn};
    }
    return bodies;
}

/* A vector that changes from column to column: first + column·step. */
struct along_row {
    struct vector first, step;
};

/* constant + linear·t + square·t², where t counts columns. */
struct quadratic {
    float constant, linear, square;
};

/* Its length squared, with t = 0 at the column `origin`. */
static struct quadratic squared(struct along_row vector, double origin) {
    const struct vector there = vector_moved(vector.first, vector.step, origin);
    return (struct quadratic){.constant = (float)vector_dot(there, there),
                              .linear = (float)(2 * vector_dot(there, vector.step)),
                              .square = (float)vector_dot(vector.step, vector.step)};
}

FORMULA float quadratic_at(struct quadratic quadratic, float t) {
    return quadratic.constant + t * (quadratic.linear + t * quadratic.square);
}

/* The rays to a row. Each runs through `point`, which is the source of a cone, along `direction`.
 */
struct rays {
    struct along_row point, direction;
};

static struct rays rays_to_row(const struct geometry *geometry, int64_t index, int64_t row) {
    const struct view view = geometry_view(geometry, index);
    struct vector first = view.middle;
    first = vector_moved(first, view.column_step, -(double)(geometry->columns - 1) / 2);
    first = vector_moved(first, view.row_step, (double)row - (double)(geometry->rows - 1) / 2);
    if (geometry->beam == BEAM_PARALLEL)
        return (struct rays){.point = {.first = first, .step = view.column_step},
                             .direction = {.first = view.source}};
    return (struct rays){
        .point = {.first = view.source},
        .direction = {.first = vector_difference(first, view.source), .step = view.column_step}};
}

static struct vector in_axes(const struct vector axes[3], struct vector vector) {
    return vector_of(vector_dot(axes[0], vector), vector_dot(axes[1], vector),
                     vector_dot(axes[2], vector));
}

/* In the axes and units that make the body a ball of radius 1 about the origin. */
static struct rays rays_in_body(const struct rays *rays, const struct body *body,
                                const struct orbit *orbit) {
    const double turn = body->turn * PI / 180;
    const struct vector axes[3] = {vector_of(cos(turn) / body->a, sin(turn) / body->a, 0),
                                   vector_of(-sin(turn) / body->b, cos(turn) / body->b, 0),
                                   vector_of(0, 0, 1 / (body->c * orbit->aspect))};
    const struct vector middle =
        vector_of(body->x, body->y, (body->row - orbit->central_row) * orbit->aspect);
    return (struct rays){
        .point = {.first = in_axes(axes, vector_difference(rays->point.first, middle)),
                  .step = in_axes(axes, rays->point.step)},
        .direction = {.first = in_axes(axes, rays->direction.first),
                      .step = in_axes(axes, rays->direction.step)}};
}

/* point × direction; one of the two does not change along the row. */
static struct along_row moment_of(const struct rays *rays) {
    return (struct along_row){
        .first = vector_cross(rays->point.first, rays->direction.first),
        .step = vector_moved(vector_cross(rays->point.step, rays->direction.first),
                             vector_cross(rays->point.first, rays->direction.step), 1)};
}

/* The columns where |moment|² < reach·|direction|², or more. */
static struct range columns_within(struct along_row moment, struct along_row direction,
                                   double reach, int64_t columns) {
    const double square =
        vector_dot(moment.step, moment.step) - reach * vector_dot(direction.step, direction.step);
    const double half_linear =
        vector_dot(moment.first, moment.step) - reach * vector_dot(direction.first, direction.step);
    const double constant = vector_dot(moment.first, moment.first) -
                            reach * vector_dot(direction.first, direction.first);
    if (square <= 0)
        return (struct range){.start = 0, .stop = columns};
    const double discriminant = half_linear * half_linear - square * constant;
    if (discriminant <= 0)
        return (struct range){0};
    const double first = ceil((-half_linear - sqrt(discriminant)) / square);
    const double stop = floor((-half_linear + sqrt(discriminant)) / square) + 1;
    return (struct range){.start = (int64_t)fmin(fmax(first, 0), (double)columns),
                          .stop = (int64_t)fmin(fmax(stop, 0), (double)columns)};
}

/* A ray misses the ball's middle by m = |point × direction|/|direction|. The ball's chord is
 * 2·√(1 − m²), and a Gaussian's integral √(2π)·exp(−m²/2). Both are stretched by the direction's
 * true length over that in the body's units. */
FORMULA void add_body(const struct body *body, const struct geometry *geometry,
                      const struct rays *rays, float *restrict integrals) {
    const struct rays own = rays_in_body(rays, body, &geometry->orbit);
    const struct along_row moment = moment_of(&own);
    const double reach = body->gaussian != 0 ? 40 : 1;
    const struct range columns = columns_within(moment, own.direction, reach, geometry->columns);
    const int middle = (int)(columns.start + columns.stop) / 2;
    const struct quadratic moments = squared(moment, middle);
    const struct quadratic own_lengths = squared(own.direction, middle);
    const struct quadratic true_lengths = squared(rays->direction, middle);
    const float value = (float)body->value;
    const bool is_gaussian = body->gaussian != 0;
    for (int column = (int)columns.start; column < (int)columns.stop; column++) {
        const float t = (float)(column - middle);
        const float inverse = 1 / quadratic_at(own_lengths, t);
        const float miss = quadratic_at(moments, t) * inverse;
        const float stretch = quadratic_at(true_lengths, t) * inverse;
        const float exponent = miss < 80 ? -miss / 2 : -40;
        const float inside = miss < 1 ? 1 - miss : 0;
        if (is_gaussian)
            integrals[column] += value * 2.5066283F * quick_exp(exponent) * sqrtf(stretch);
        else
            integrals[column] += value * 2 * sqrtf(inside * stretch);
    }
}

VECTOR_CLONES static void add_bodies(const struct bodies *bodies, const struct geometry *geometry,
                                     const struct rays *rays, float *restrict integrals) {
    for (int i = 0; i < bodies->count; i++)
        add_body(&bodies->list[i], geometry, rays, integrals);
}

void bodies_add_integrals(const struct bodies *bodies, const struct geometry *geometry,
                          int64_t index, int64_t row, float *integrals) {
    const struct rays rays = rays_to_row(geometry, index, row);
    add_bodies(bodies, geometry, &rays, integrals);
}
