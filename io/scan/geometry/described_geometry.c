#include "io/scan/geometry/described_geometry.h"

#include "core/memory.h"
#include "io/text/angle_span.h"
#include "io/text/units.h"

#include <stdlib.h>

void described_geometry_free(struct described_geometry *geometry) {
    free(geometry->shifts);
    free(geometry->views);
}

void helix_unwrap_angles(double *angles, int64_t count) {
    if (angle_span_of(angles, count).length > 2 * PI + DEGREE)
        return;
    double forward = 0;
    double back = 0;
    for (int64_t i = 1; i < count; i++) {
        const double step = remainder(angles[i] - angles[i - 1], 2 * PI);
        forward += fmax(step, 0);
        back += fmax(-step, 0);
    }
    /* An encoder may jitter, but angles in any other order go both ways. */
    if (fmin(forward, back) > 0.05 * fmax(forward, back))
        return;
    for (int64_t i = 1; i < count; i++)
        angles[i] -= 2 * PI * round((angles[i] - angles[i - 1]) / (2 * PI));
}

void helix_center_heights(double *heights, int64_t count) {
    const struct angle_span travel = angle_span_of(heights, count);
    for (int64_t i = 0; i < count; i++)
        heights[i] -= (travel.least + travel.greatest) / 2;
}

static status follow_pitch(double pitch, int64_t count, struct scan *scan) {
    if (scan->pixel_size == 0)
        return fail_input("--pitch %g is in mm, so it needs the pixel size: --pixel-size UM",
                          pitch);
    scan->heights = memory_zeroed(count, sizeof *scan->heights);
    if (!scan->heights)
        return fail_memory("the helix");
    helix_unwrap_angles(scan->angles, count);
    for (int64_t i = 0; i < count; i++)
        scan->heights[i] = pitch * scan->angles[i] / (2 * PI);
    helix_center_heights(scan->heights, count);
    return STATUS_OK;
}

/* Shifts that are all 0 leave the scan without any. */
static status pick_shifts(const struct shift *all, const struct picks *picks, struct scan *scan) {
    bool moves = false;
    for (int64_t i = 0; i < picks->count; i++)
        moves |= all[picks_at(picks, i)].columns != 0 || all[picks_at(picks, i)].rows != 0;
    if (!moves)
        return STATUS_OK;
    scan->shifts = memory_zeroed(picks->count, sizeof *scan->shifts);
    if (!scan->shifts)
        return fail_memory("the shifts");
    for (int64_t i = 0; i < picks->count; i++)
        scan->shifts[i] = all[picks_at(picks, i)];
    return STATUS_OK;
}

static status apply_orbit(const struct described_geometry *geometry, const struct picks *picks,
                          struct scan *scan) {
    const struct geometry_request *terms = &geometry->terms;
    scan->roll = terms->roll * DEGREE;
    scan->laminography = terms->laminography * DEGREE;
    if (terms->given.central_row)
        scan->central_row_offset = terms->central_row - (double)(geometry->rows - 1) / 2;
    status result = geometry->shifts ? pick_shifts(geometry->shifts, picks, scan) : STATUS_OK;
    if (!result && terms->pitch != 0)
        result = follow_pitch(terms->pitch, picks->count, scan);
    for (int64_t i = 0; i < picks->count && terms->reverse; i++)
        scan->angles[i] = 0 - scan->angles[i]; /* which keeps 0 from becoming −0 */
    return result;
}

/* The angle of an orbit whose rays pass the origin in the same direction, seen from above. */
static double azimuth_of(const struct view *view, enum beam beam) {
    const struct vector rays = vector_scaled(view->source, beam == BEAM_CONE ? -1 : 1);
    return atan2(0 - rays.x, rays.y);
}

/* The first view's pixel, scaled to the origin, stands for all. */
static void take_pixel(const struct view *first, enum beam beam, struct scan *scan) {
    const double aspect = vector_length(first->row_step) / vector_length(first->column_step);
    scan->pixel_size = 1e3 * view_pixel_at_origin(first, beam);
    scan->row_size = fabs(aspect - 1) < 1e-4 ? 0 : scan->pixel_size * aspect;
    scan->source_axis = scan->source_detector = 0;
}

/* By Fresnel's scaling, a magnified image is that of a parallel beam with the pixel at the origin,
 * and with the distance over the magnification. */
static void scale_distance(const struct view *first, struct scan *scan) {
    const struct vector normal = vector_unit(vector_cross(first->column_step, first->row_step));
    if (scan->distance == 0)
        scan->distance = fabs(vector_dot(first->middle, normal));
    scan->distance *= scan->pixel_size / 1e3 / vector_length(first->column_step);
}

static status apply_views(const struct described_geometry *geometry,
                          const struct geometry_choice *choice, struct scan *scan) {
    const int64_t count = choice->projections.count;
    free(scan->angles);
    scan->angles = memory_zeroed(count, sizeof *scan->angles);
    scan->views = memory_zeroed(count, sizeof *scan->views);
    if (!scan->angles || !scan->views)
        return fail_memory("the views");
    scan->beam_of_views = described_geometry_beam(geometry);
    take_pixel(geometry->views, scan->beam_of_views, scan);
    if (scan->beam_of_views == BEAM_CONE)
        scale_distance(geometry->views, scan);
    const double moved =
        (double)(choice->columns.start + choice->columns.stop - geometry->columns) / 2;
    double angle = 0;
    for (int64_t i = 0; i < count; i++) {
        struct view view = geometry->views[picks_at(&choice->projections, i)];
        view.middle = vector_moved(view.middle, view.column_step, moved);
        scan->views[i] = view;
        angle += remainder(azimuth_of(&view, scan->beam_of_views) - angle, 2 * PI);
        scan->angles[i] = angle;
    }
    return STATUS_OK;
}

status described_geometry_apply(const struct described_geometry *geometry,
                                const struct geometry_choice *choice, struct scan *scan) {
    if (geometry->views)
        return apply_views(geometry, choice, scan);
    return apply_orbit(geometry, &choice->projections, scan);
}
