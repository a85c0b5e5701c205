#include "tomo/geometry/turning.h"

#include "core/memory.h"
#include "tomo/geometry/angles.h"

#include <stdlib.h>

#define NO_METHOD "no analytic method is valid for these views: "

static const double degree = PI / 180;
/* How far the views may stray from a circle, as root mean squares: out of its plane in degrees, and
 * within it as a share of the radius. Each costs about 1% of error. */
static const double most_wobble = 1.5, most_radius_spread = 0.05;
/* A helix's views are taken to lie on it, which may misplace a ray by so many pixels. */
static const double most_misplacement = 0.25;

/* A symmetric matrix, by its rows. */
struct symmetric {
    struct vector x, y, z;
};

static void add_square(struct symmetric *sum, struct vector a) {
    sum->x = vector_moved(sum->x, a, a.x);
    sum->y = vector_moved(sum->y, a, a.y);
    sum->z = vector_moved(sum->z, a, a.z);
}

/* The inverse, times the determinant. */
static struct symmetric adjugate(struct symmetric m) {
    return (struct symmetric){
        .x = vector_cross(m.y, m.z), .y = vector_cross(m.z, m.x), .z = vector_cross(m.x, m.y)};
}

static struct vector product(struct symmetric m, struct vector a) {
    return vector_of(vector_dot(m.x, a), vector_dot(m.y, a), vector_dot(m.z, a));
}

static double trace(struct symmetric m) {
    return m.x.x + m.y.y + m.z.z;
}

/* The normal equations for the three weights that best give values from their terms. */
struct least_squares {
    struct symmetric squares;
    struct vector products;
};

static void add_equation(struct least_squares *sums, struct vector terms, double value) {
    add_square(&sums->squares, terms);
    sums->products = vector_moved(sums->products, terms, value);
}

static struct vector solve(const struct least_squares *sums) {
    const struct symmetric inverse = adjugate(sums->squares);
    return vector_scaled(product(inverse, sums->products),
                         1 / vector_dot(inverse.x, sums->squares.x));
}

/* The eigenvector of the greatest eigenvalue. */
static struct vector main_direction(struct symmetric m) {
    struct vector direction = m.z;
    if (m.x.x > fmax(m.y.y, m.z.z))
        direction = m.x;
    else if (m.y.y > m.z.z)
        direction = m.y;
    for (int round = 0; round < 32; round++)
        direction = vector_unit(product(m, direction));
    return direction;
}

/* A point that goes round with the views: the source, or for parallel rays one that is a unit
 * before the origin. */
static struct vector eye_of(const struct geometry *views, int64_t index) {
    return vector_scaled(geometry_view(views, index).source, views->beam == BEAM_CONE ? 1 : -1);
}

/* The angle of the view from `eye`, counted on from the one `before` it. */
static double angle_of(struct vector eye, double before) {
    return before + remainder(atan2(eye.x, -eye.y) - before, 2 * PI);
}

/* Of the source, or of the middle ray where it passes z. */
static double height_of(const struct geometry *views, int64_t index) {
    const struct view view = geometry_view(views, index);
    if (views->beam == BEAM_CONE)
        return view.source.z;
    return vector_moved(view.middle, view.source, -vector_dot(view.middle, view.source)).z;
}

/* The line height = start + slope·angle that fits the views best. */
struct climb {
    double start, slope;
    double span, scatter; /* of the angles; of the heights about the line */
};

static struct climb climb_of(const struct geometry *views) {
    struct symmetric sums = {0};
    double angle = 0;
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t index = 0; index < views->count; index++) {
        angle = angle_of(eye_of(views, index), angle);
        least = fmin(least, angle);
        greatest = fmax(greatest, angle);
        add_square(&sums, vector_of(angle, height_of(views, index), 1));
    }
    const double count = (double)views->count;
    const double together = sums.x.y - sums.x.z * sums.y.z / count;
    const double slope = together / (sums.x.x - sums.x.z * sums.x.z / count);
    const double left = sums.y.y - sums.y.z * sums.y.z / count - slope * together;
    return (struct climb){.start = (sums.y.z - slope * sums.x.z) / count,
                          .slope = slope,
                          .span = greatest - least,
                          .scatter = sqrt(fmax(left, 0) / count)};
}

/* Whether they rise or fall steadily as they turn about z. A smaller travel is a circle's drift,
 * and a leaning circle scatters by a quarter of its travel. */
static bool climbs(const struct geometry *views) {
    const struct climb climb = climb_of(views);
    const double travel = fabs(climb.slope) * climb.span;
    return climb.span > 1.5 * PI && travel > (double)smaller(views->rows, views->columns) / 8 &&
           climb.scatter < travel / 10;
}

/* The most pixels by which a ray through the field moves, if its view is put on the helix. */
static double misplacement(const struct geometry *views, const struct turning *helix,
                           int64_t index) {
    const struct vector eye = eye_of(views, index);
    const double radius = (double)larger(views->rows, views->columns) / 2;
    if (views->beam == BEAM_PARALLEL)
        return fabs(eye.z) * radius;
    const double fan = radius / helix->source;
    return fabs(hypot(eye.x, eye.y) - helix->source) * fan * fan / 2;
}

static status fit_helix(const struct geometry *views, struct turning *helix) {
    const struct climb climb = climb_of(views);
    helix->is_plain = true;
    helix->heights = memory_zeroed(views->count, sizeof *helix->heights);
    if (!helix->heights)
        return fail_memory("the helix");
    double angle = 0;
    for (int64_t index = 0; index < views->count; index++) {
        const struct vector eye = eye_of(views, index);
        helix->angles[index] = angle = angle_of(eye, angle);
        /* Parallel rays can be moved to any height; a source cannot. */
        double height = climb.start + climb.slope * angle;
        if (views->beam == BEAM_CONE) {
            height = eye.z;
            helix->source += hypot(eye.x, eye.y) / (double)views->count;
        }
        helix->heights[index] = height * views->millimetres;
    }
    for (int64_t index = 0; index < views->count; index++)
        if (misplacement(views, helix, index) > most_misplacement)
            return fail_input(NO_METHOD "they climb by %.4g mm in a turn, but the rays of "
                                        "projection %lld are %.2g pixels off those of an upright "
                                        "helix about z, and %g are allowed. " SOLVERS_ADVICE,
                              2 * PI * climb.slope * views->millimetres, (long long)index,
                              misplacement(views, helix, index), most_misplacement);
    return STATUS_OK;
}

/* The plane that the eyes lie nearest to, with its origin at their mean. */
static status fit_plane(const struct geometry *views, struct placement *plane) {
    struct vector mean = {0};
    for (int64_t index = 0; index < views->count; index++)
        mean = vector_moved(mean, eye_of(views, index), 1 / (double)views->count);
    struct symmetric spread = {0};
    for (int64_t index = 0; index < views->count; index++)
        add_square(&spread, vector_difference(eye_of(views, index), mean));
    /* Of the eigenvalues a ≥ b ≥ c, the adjugate has ab ≥ ac ≥ bc. An arc of 15° has b = a/1000. */
    const struct symmetric inverse = adjugate(spread);
    const double extent = sqrt(12 * trace(spread) / (double)views->count);
    if (trace(inverse) <= 1e-3 * trace(spread) * trace(spread) || extent < 1e-6) {
        if (views->beam == BEAM_PARALLEL)
            return fail_input(NO_METHOD "their rays turn by only %.1f degrees. " SOLVERS_ADVICE,
                              extent / degree);
        return fail_input(NO_METHOD "their sources lie along a line of about %.4g mm, as in "
                                    "tomosynthesis, and not on a circle. " SOLVERS_ADVICE,
                          extent * views->millimetres);
    }
    struct vector normal = main_direction(inverse);
    normal = vector_scaled(normal, copysign(1, normal.z));
    const struct vector aside = fabs(normal.y) < 0.9 ? vector_of(0, 1, 0) : vector_of(0, 0, 1);
    const struct vector x = vector_unit(vector_cross(aside, normal));
    *plane = (struct placement){.origin = mean, .x = x, .y = vector_cross(normal, x), .z = normal};
    return STATUS_OK;
}

/* Moves the plane's origin to the circle's centre (a, b), where x² + y² = 2ax + 2by + c. */
static void center_on_sources(const struct geometry *views, struct placement *plane) {
    struct least_squares sums = {0};
    for (int64_t index = 0; index < views->count; index++) {
        const struct vector eye = placement_coordinates(plane, eye_of(views, index));
        add_equation(&sums, vector_of(2 * eye.x, 2 * eye.y, 1), eye.x * eye.x + eye.y * eye.y);
    }
    const struct vector center = solve(&sums);
    plane->origin = placement_point(plane, vector_of(center.x, center.y, 0));
}

/* Parallel rays have no axis of their own. This one keeps its place on the detector. */
static void center_on_detectors(const struct geometry *views, struct turning *circle) {
    struct placement *place = &circle->placement;
    struct least_squares sums = {0};
    place->origin = vector_of(0, 0, 0);
    for (int64_t index = 0; index < views->count; index++) {
        const struct vector middle =
            placement_coordinates(place, geometry_view(views, index).middle);
        const struct vector terms =
            vector_of(cos(circle->angles[index]), sin(circle->angles[index]), 1);
        add_equation(&sums, terms, middle.x * terms.x + middle.y * terms.y);
    }
    const struct vector center = solve(&sums);
    place->origin = placement_point(place, vector_of(center.x, center.y, 0));
}

/* Fills in the angles about the placement's origin, and gives the eyes' mean distance from it. */
static double measure_angles(const struct geometry *views, struct turning *circle) {
    double radius = 0;
    double angle = 0;
    for (int64_t index = 0; index < views->count; index++) {
        const struct vector eye = placement_coordinates(&circle->placement, eye_of(views, index));
        circle->angles[index] = angle = angle_of(eye, angle);
        radius += hypot(eye.x, eye.y) / (double)views->count;
    }
    return radius;
}

static status check_circle(const struct geometry *views, const struct placement *plane,
                           double radius) {
    double heights = 0;
    double radii = 0;
    for (int64_t index = 0; index < views->count; index++) {
        const struct vector eye = placement_coordinates(plane, eye_of(views, index));
        heights += pow(eye.z / radius, 2) / (double)views->count;
        radii += pow(hypot(eye.x, eye.y) / radius - 1, 2) / (double)views->count;
    }
    const double wobble = atan(sqrt(heights)) / degree;
    if (wobble <= most_wobble && sqrt(radii) <= most_radius_spread)
        return STATUS_OK;
    return fail_input(NO_METHOD
                      "they lie on no upright helix, and stray from the nearest circle "
                      "by %.1f degrees out of its plane and by %.1f%% of its radius "
                      "(root mean squares; %g degrees and %g%% are allowed). " SOLVERS_ADVICE,
                      wobble, 100 * sqrt(radii), most_wobble, 100 * most_radius_spread);
}

/* A cone's laminography angle only says how its ideal detector stands. That is upright if the real
 * one nearly is and sees the circle's plane; else as the real one, if that faces the source. */
static double laminography_of_cone(const struct geometry *views, struct vector axis) {
    double looking = 0;
    double facing = 0;
    double half_height = 0;
    for (int64_t index = 0; index < views->count; index++) {
        const struct view view = geometry_view(views, index);
        const struct vector ray = vector_difference(view.middle, view.source);
        const struct vector normal = vector_unit(vector_cross(view.column_step, view.row_step));
        const double height = fabs(vector_dot(view.row_step, axis)) * (double)views->rows +
                              fabs(vector_dot(view.column_step, axis)) * (double)views->columns;
        looking += vector_dot(vector_unit(ray), axis) / (double)views->count;
        facing +=
            copysign(1, vector_dot(normal, ray)) * vector_dot(normal, axis) / (double)views->count;
        half_height += height / 2 / vector_length(ray) / (double)views->count;
    }
    if (fabs(facing) < sin(10 * degree) && fabs(looking) < half_height)
        return 0;
    facing = asin(fmin(fmax(facing, -1), 1));
    return fabs(facing - asin(looking)) < 20 * degree ? facing : asin(looking);
}

/* Parallel rays that all have the circle's tilt to z, where the detector keeps z in its place. */
static bool is_plain_parallel(const struct geometry *views, const struct turning *circle) {
    const double radius = (double)larger(views->rows, views->columns) / 2;
    double farthest = 0;
    for (int64_t index = 0; index < views->count; index++)
        farthest = fmax(farthest, fabs(asin(-eye_of(views, index).z) - circle->laminography));
    return farthest * radius < 0.01 && vector_length(circle->placement.origin) < 2;
}

static status fit_circle(const struct geometry *views, struct turning *circle) {
    struct placement *place = &circle->placement;
    status result = fit_plane(views, place);
    if (result)
        return result;
    const double rise = -vector_dot(place->origin, place->z);
    if (views->beam == BEAM_CONE)
        center_on_sources(views, place);
    else
        place->origin = vector_scaled(place->z, -rise);
    const double radius = measure_angles(views, circle);
    result = check_circle(views, place, radius);
    if (result)
        return result;

    const double tilt =
        views->beam == BEAM_CONE ? laminography_of_cone(views, place->z) : atan2(rise, radius);
    if (fabs(tilt) > SCAN_MOST_LAMINOGRAPHY * degree)
        return fail_input(NO_METHOD "their rays stay within %.1f degrees of the axis that they "
                                    "turn about. " SOLVERS_ADVICE,
                          90 - fabs(tilt) / degree);
    circle->laminography = fabs(tilt) < 0.5 * degree ? 0 : tilt;
    if (views->beam == BEAM_PARALLEL) {
        center_on_detectors(views, circle);
        circle->is_plain = is_plain_parallel(views, circle);
        if (circle->is_plain) {
            *place = geometry_placement(views);
            measure_angles(views, circle);
        }
        return STATUS_OK;
    }
    circle->source = radius / cos(circle->laminography);
    place->origin = vector_moved(place->origin, place->z, radius * tan(circle->laminography));
    return STATUS_OK;
}

status turning_fit(const struct geometry *views, struct turning *turning) {
    *turning = (struct turning){.placement = geometry_placement(views),
                                .angles = memory_zeroed(views->count, sizeof *turning->angles)};
    if (!turning->angles)
        return fail_memory("the angles");
    return climbs(views) ? fit_helix(views, turning) : fit_circle(views, turning);
}

void turning_free(struct turning *turning) {
    free(turning->angles);
    free(turning->heights);
    *turning = (struct turning){0};
}
