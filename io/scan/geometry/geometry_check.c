#include "io/scan/geometry/geometry_check.h"

#include "io/text/units.h"

/* In degrees: two directions that are closer count as one. */
static const double least_angle = 1;
/* In mm, the limits of --pixel-size. */
static const double least_step = 1e-7, most_step = 100;
/* In mm: any position is within 10 km. */
static const double furthest = 1e7;

status geometry_refuse_beside_views(const char *option, const char *views) {
    return fail_input("%s does not apply beside the views in %s, which give the whole geometry",
                      option, views);
}

static bool differs(double given, double actual) {
    return given > 0 && fabs(given / actual - 1) > 1e-3;
}

static status check_options(const struct described_geometry *geometry,
                            const struct scan_request *request) {
    const struct geometry_request *terms = &request->geometry;
    const struct {
        const char *name;
        bool is_given;
    } options[] = {{"--angles", request->angles != NULL},
                   {"--theta", request->theta != NULL},
                   {"--source-axis", request->source_axis > 0},
                   {"--source-detector", request->source_detector > 0},
                   {"--reverse", terms->reverse},
                   {"--central-row", terms->given.central_row},
                   {"--roll", terms->roll != 0},
                   {"--laminography", terms->laminography != 0},
                   {"--pitch", terms->pitch != 0},
                   {"--shifts", geometry_request_shifts(terms) != NULL}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given)
            return geometry_refuse_beside_views(options[i].name,
                                                geometry_request_views(&geometry->terms));
    return STATUS_OK;
}

static status check_pixel(const struct described_geometry *geometry,
                          const struct scan_request *request) {
    const double width = 1e3 * vector_length(geometry->views->column_step);
    const double height = 1e3 * vector_length(geometry->views->row_step);
    if (!differs(request->pixel_size, width) && !differs(request->pixel_aspect, height / width))
        return STATUS_OK;
    return fail_input("%s contradicts the views in %s, whose steps are in mm and make a pixel %g "
                      "um wide and %g um high",
                      differs(request->pixel_size, width) ? "--pixel-size" : "--pixel-aspect",
                      geometry_request_views(&geometry->terms), width, height);
}

static status check_step(const char *name, struct vector step) {
    const double length = vector_length(step);
    if (length >= least_step && length <= most_step)
        return STATUS_OK;
    return fail_input("the step to the next %s, (%g, %g, %g), %s; a pixel has %g to %g mm", name,
                      step.x, step.y, step.z, length == 0 ? "is zero" : "cannot be", least_step,
                      most_step);
}

static status check_detector(const struct view *view) {
    if (check_step("column", view->column_step) || check_step("row", view->row_step))
        return STATUS_BAD_INPUT;
    const struct vector across = view->column_step;
    const struct vector down = view->row_step;
    const double sine = vector_length(vector_cross(vector_unit(across), vector_unit(down)));
    if (sine < sin(least_angle * DEGREE))
        return fail_input("the steps to the next column, (%g, %g, %g), and to the next row, (%g, "
                          "%g, %g), are parallel",
                          across.x, across.y, across.z, down.x, down.y, down.z);
    const double distance = fmax(vector_length(view->source), vector_length(view->middle));
    if (!(distance <= furthest))
        return fail_input("a position is %g mm from the origin; the limit is %g", distance,
                          furthest);
    return STATUS_OK;
}

static status check_rays(struct vector rays, struct vector normal) {
    if (vector_length(rays) < 1e-30)
        return fail_input("the rays' direction is zero");
    if (fabs(vector_dot(vector_unit(rays), normal)) < sin(least_angle * DEGREE))
        return fail_input("the rays, (%g, %g, %g), lie in the detector's plane", rays.x, rays.y,
                          rays.z);
    return STATUS_OK;
}

static status check_source(const struct view *view, struct vector normal) {
    const struct vector source = view->source;
    const struct vector to_middle = vector_difference(view->middle, source);
    const double to_detector = vector_dot(to_middle, normal);
    const double pixel = vector_length(view->column_step);
    if (fabs(to_detector) < fmax(pixel, vector_length(to_middle) * sin(least_angle * DEGREE)))
        return fail_input("the source, (%g, %g, %g), lies in the detector's plane", source.x,
                          source.y, source.z);
    /* From 0 level with the source to 1 in the detector's plane: 1 over the magnification. */
    const double origin_depth = -vector_dot(source, normal) / to_detector;
    if (origin_depth * pixel < least_step)
        return fail_input("the source, (%g, %g, %g), is at the origin, inside the volume, or "
                          "between the origin and the detector",
                          source.x, source.y, source.z);
    return STATUS_OK;
}

static status check_view(const struct view *view, enum beam beam) {
    if (check_detector(view))
        return STATUS_BAD_INPUT;
    const struct vector normal = vector_unit(vector_cross(view->column_step, view->row_step));
    return beam == BEAM_CONE ? check_source(view, normal) : check_rays(view->source, normal);
}

static status check_views(const struct described_geometry *geometry) {
    const char *path = geometry_request_views(&geometry->terms);
    bool differ = false;
    for (int64_t i = 0; i < geometry->count; i++) {
        const struct view *view = &geometry->views[i];
        if (check_view(view, described_geometry_beam(geometry)))
            return fail_input("%s, projection %lld (from 0): %s", path, (long long)i,
                              status_message());
        differ |= vector_length(vector_difference(view->source, geometry->views->source)) > 0;
    }
    if (!differ)
        return fail_input("%s: all %lld views look from the same place", path,
                          (long long)geometry->count);
    return STATUS_OK;
}

static status check_shifts(const struct described_geometry *geometry) {
    for (int64_t i = 0; i < geometry->count; i++) {
        const struct shift shift = geometry->shifts[i];
        const bool is_inside = fabs(shift.columns) < (double)geometry->columns &&
                               fabs(shift.rows) < (double)geometry->rows;
        if (!is_inside)
            return fail_input("%s moves projection %lld (from 0) by %g columns and %g rows, which "
                              "is off the detector of %lld columns and %lld rows",
                              geometry->terms.shifts, (long long)i, shift.columns, shift.rows,
                              (long long)geometry->columns, (long long)geometry->rows);
    }
    return STATUS_OK;
}

/* The frames may be a strip of a larger detector, so the central row need not be among theirs. */
static status check_orbit(const struct described_geometry *geometry) {
    const struct geometry_request *terms = &geometry->terms;
    const double margin = (double)larger(geometry->rows, geometry->columns);
    if (terms->central_row < -margin || terms->central_row > (double)geometry->rows + margin)
        return fail_input("--central-row %g is far outside the detector's rows, 0 to %lld",
                          terms->central_row, (long long)geometry->rows - 1);
    if (fabs(terms->roll) > SCAN_MOST_ROLL || fabs(terms->laminography) > SCAN_MOST_LAMINOGRAPHY)
        return fail_input("a roll of %g and a laminography angle of %g degrees are recorded, but "
                          "the limits are %d and %d; --roll and --laminography give others",
                          terms->roll, terms->laminography, SCAN_MOST_ROLL, SCAN_MOST_LAMINOGRAPHY);
    return geometry->shifts ? check_shifts(geometry) : STATUS_OK;
}

status geometry_check(const struct described_geometry *geometry,
                      const struct scan_request *request) {
    if (!geometry->views)
        return check_orbit(geometry);
    status result = check_options(geometry, request);
    if (!result)
        result = check_views(geometry);
    return result ? result : check_pixel(geometry, request);
}
