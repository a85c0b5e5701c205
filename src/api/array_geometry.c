#include "api/array_geometry.h"

#include "core/text.h"
#include "io/scan/geometry/geometry_check.h"
#include "io/scan/steps/scan_checks.h"
#include "io/text/angle_span.h"
#include "io/text/units.h"

enum { SHIFT_NUMBERS = 2 };

static status check_finite(const double *list, int64_t count, int each, const char *name) {
    for (int64_t i = 0; list && i < count * each; i++)
        if (!(fabs(list[i]) < 1e9))
            return fail_input("the list of %s has %g for projection %lld (from 0), which is no "
                              "finite number below 1e9",
                              name, list[i], (long long)(i / each));
    return STATUS_OK;
}

static status check_lists(const struct recon_scan *given, int64_t count) {
    if (given->cone_views && given->parallel_views)
        return fail_input("give --cone-views or --parallel-views, not both");
    if (!given->angles && !given->cone_views && !given->parallel_views)
        return fail_input("the scan has no angles");
    if (check_finite(given->angles, count, 1, "angles") ||
        check_finite(given->shifts, count, SHIFT_NUMBERS, "shifts") ||
        check_finite(given->cone_views, count, VIEW_NUMBERS, "views") ||
        check_finite(given->parallel_views, count, VIEW_NUMBERS, "views"))
        return STATUS_BAD_INPUT;
    return STATUS_OK;
}

static status copy_lists(const struct recon_scan *given, struct described_geometry *geometry) {
    const double *views = given->cone_views ? given->cone_views : given->parallel_views;
    if (views) {
        geometry->views = memory_zeroed(geometry->count, sizeof *geometry->views);
        if (!geometry->views)
            return fail_memory("the views");
        for (int64_t i = 0; i < geometry->count; i++)
            geometry->views[i] = view_of_numbers(views + i * VIEW_NUMBERS);
    } else if (given->shifts) {
        geometry->shifts = memory_zeroed(geometry->count, sizeof *geometry->shifts);
        if (!geometry->shifts)
            return fail_memory("the shifts");
        for (int64_t i = 0; i < geometry->count; i++)
            geometry->shifts[i] = (struct shift){.columns = given->shifts[SHIFT_NUMBERS * i],
                                                 .rows = given->shifts[SHIFT_NUMBERS * i + 1]};
    }
    return STATUS_OK;
}

/* One view can be projected, but not reconstructed. */
static status take_angles(const double *degrees, bool is_for_shape, struct scan_file *file) {
    const struct picks *used = &file->frames[ROLE_PROJECTION];
    double *angles = file->scan.angles = memory_zeroed(used->count, sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    for (int64_t i = 0; i < used->count; i++)
        angles[i] = degrees[picks_at(used, i)] * DEGREE;
    if (!is_for_shape && angle_span_of(angles, used->count).length == 0)
        return fail_input("all projections have the same angle, %g degrees", angles[0] / DEGREE);
    const struct angle_span span = angle_span_of(degrees, file->all_projections);
    if (angle_span_suits_radians(span))
        log_warning(file->observer,
                    "the angles are taken as degrees, but span only %.3f; if they are radians, "
                    "multiply them by 180/pi",
                    span.length);
    return STATUS_OK;
}

static status choose_orbit(const struct recon_scan *given, const struct scan_request *request,
                           struct scan_file *file) {
    struct scan *scan = &file->scan;
    if (scan_check_cone(scan) || scan_check_aspect(request, scan))
        return STATUS_BAD_INPUT;
    if (scan_is_cone(scan) && scan->distance == 0)
        scan->distance = scan->source_detector - scan->source_axis;
    if (scan->row_size == scan->pixel_size)
        scan->row_size = 0;
    return take_angles(given->angles, request->is_for_shape, file);
}

status array_geometry_choose(const struct recon_scan *given, const struct scan_request *request,
                             struct scan_file *file) {
    /* The lists count as what the options of their names would give. */
    struct scan_request whole = *request;
    whole.angles = given->angles ? "the list of angles" : NULL;
    whole.geometry.shifts = given->shifts ? "the list of shifts" : NULL;
    whole.geometry.cone_views = given->cone_views ? "the list of views" : NULL;
    whole.geometry.parallel_views = given->parallel_views ? "the list of views" : NULL;
    const char *views = geometry_request_views(&whole.geometry);
    text_append(file->list_origin, ORIGIN_SIZE, "the list of %s", views ? "views" : "shifts");
    file->is_reversed = request->geometry.reverse;
    file->pitch = request->geometry.pitch;

    struct described_geometry geometry = {.terms = whole.geometry,
                                          .count = file->all_projections,
                                          .rows = file->scan.rows,
                                          .columns = file->detector_columns};
    const struct geometry_choice choice = {.projections = file->frames[ROLE_PROJECTION],
                                           .columns = file->columns};
    status result = check_lists(given, geometry.count);
    if (!result)
        result = copy_lists(given, &geometry);
    if (!result)
        result = geometry_check(&geometry, &whole);
    if (!result && !views)
        result = choose_orbit(given, request, file);
    if (!result)
        result = described_geometry_apply(&geometry, &choice, &file->scan);
    described_geometry_free(&geometry);
    return result;
}
