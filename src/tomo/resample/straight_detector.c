#include "tomo/resample/straight_detector.h"

/* Rounding must not add a pixel. */
static const double slack = 1e-6;

/* The least and the most of some shifts, or of some places on a detector. */
struct bounds {
    struct shift least, most;
};

static void include(struct bounds *bounds, struct shift place) {
    bounds->least.columns = fmin(bounds->least.columns, place.columns);
    bounds->least.rows = fmin(bounds->least.rows, place.rows);
    bounds->most.columns = fmax(bounds->most.columns, place.columns);
    bounds->most.rows = fmax(bounds->most.rows, place.rows);
}

static struct bounds bounds_of_shifts(const struct geometry *real) {
    struct bounds bounds = {.least = geometry_shift(real, 0), .most = geometry_shift(real, 0)};
    for (int64_t index = 1; index < real->count; index++)
        include(&bounds, geometry_shift(real, index));
    return bounds;
}

/* Of the real pixels in all views, and of the axis, as columns and rows of an unmoved detector. */
static struct bounds bounds_of_pixels(const struct geometry *real, struct bounds shifts) {
    const struct orbit *orbit = &real->orbit;
    const struct shift last = {.columns = (double)real->columns - 1,
                               .rows = (double)real->rows - 1};
    struct bounds bounds = {.least = {.columns = orbit->center},
                            .most = {.columns = orbit->center, .rows = last.rows}};
    for (int corner = 0; corner < 4; corner++) {
        const double column =
            corner & 1 ? last.columns - shifts.least.columns : -shifts.most.columns;
        const double row = corner & 2 ? last.rows - shifts.least.rows : -shifts.most.rows;
        const double u = column - orbit->center;
        const double v = (row - orbit->central_row) * orbit->aspect;
        const double across = u * cos(orbit->roll) - v * sin(orbit->roll);
        const double up = u * sin(orbit->roll) + v * cos(orbit->roll);
        include(&bounds, (struct shift){.columns = orbit->center + across,
                                        .rows = orbit->central_row + up / orbit->aspect});
    }
    return bounds;
}

/* A point at `across` and `up` falls on the column center + shift + across·cos ρ + up·sin ρ. */
static struct measured_edges edges_of(const struct geometry *real, struct bounds shifts,
                                      int64_t top) {
    const struct orbit *orbit = &real->orbit;
    const double per_row = orbit->aspect * tan(orbit->roll);
    const double at_row_0 = -per_row * (orbit->central_row + (double)top);
    const double to_first = orbit->center + shifts.least.columns;
    const double to_last = (double)real->columns - 1 - orbit->center - shifts.most.columns;
    return (struct measured_edges){.left = (float)(to_first / cos(orbit->roll) + at_row_0),
                                   .right = (float)(to_last / cos(orbit->roll) - at_row_0),
                                   .per_row = (float)per_row};
}

struct straight_detector straight_detector_for(const struct geometry *real, bool keeps_rows) {
    assert(!real->free_views && real->count > 0);
    const struct bounds shifts = bounds_of_shifts(real);
    const struct bounds pixels = bounds_of_pixels(real, shifts);
    struct straight_detector detector = {.rows = real->rows,
                                         .left = (int64_t)ceil(-pixels.least.columns - slack)};
    detector.columns = detector.left + (int64_t)ceil(pixels.most.columns - slack) + 1;
    if (!keeps_rows) {
        detector.top = (int64_t)ceil(-pixels.least.rows - slack);
        detector.rows = detector.top + (int64_t)ceil(pixels.most.rows - slack) + 1;
    }
    detector.edges = edges_of(real, shifts, detector.top);
    return detector;
}

struct geometry straight_detector_geometry(const struct straight_detector *detector,
                                           const struct geometry *real) {
    struct geometry straight = *real;
    straight.rows = detector->rows;
    straight.columns = detector->columns;
    straight.orbit.center += (double)detector->left;
    straight.orbit.central_row += (double)detector->top;
    straight.orbit.roll = 0;
    straight.orbit.shifts = NULL;
    return straight;
}
