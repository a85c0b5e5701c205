#include "io/scan/lab/lab_geometry.h"

#include "core/text.h"
#include "io/file/paths.h"

/* The limits of --pixel-size, in µm, and of the source's distances, in mm. */
static const double least_pixel = 1e-4, most_pixel = 1e5;
static const double least_distance = 1e-3, most_distance = 1e7;
/* In pixels. */
static const double most_misplacement = 1.5;

static status complete_beam(const char *path, const struct lab_scan *scan,
                            struct scan_request *request) {
    const double axis = request->source_axis > 0 ? request->source_axis : scan->source_axis;
    const double detector =
        request->source_detector > 0 ? request->source_detector : scan->source_detector;
    if (axis == 0 || detector == 0)
        return fail_input("%s lacks the distance from the source to the %s; --source-%s MM gives "
                          "it",
                          path, axis == 0 ? "axis" : "detector", axis == 0 ? "axis" : "detector");
    if (axis < least_distance || detector < axis || detector > most_distance)
        return fail_input("%s: the source cannot be %g mm from the axis and %g mm from the "
                          "detector; --source-axis and --source-detector give others",
                          path, axis, detector);
    if (request->pixel_size == 0)
        request->pixel_size = scan->pixel_size * (request->cone ? 1 : axis / detector);
    if (request->pixel_size < least_pixel || request->pixel_size > most_pixel)
        return fail_input("%s gives no usable size of a pixel (%g um); --pixel-size UM gives the "
                          "detector's",
                          path, request->pixel_size);
    if (request->cone) {
        request->source_axis = axis;
        request->source_detector = detector;
    }
    return STATUS_OK;
}

static void complete_alignment(const struct lab_scan *scan, struct geometry_request *terms) {
    if (!terms->given.reverse)
        terms->reverse = scan->reverse;
    if (!terms->given.roll)
        terms->roll = scan->roll;
    if (!terms->given.laminography)
        terms->laminography = scan->laminography;
    terms->given.reverse = terms->given.roll = terms->given.laminography = true;
    if (!terms->given.central_row && scan->has_central_row) {
        terms->central_row = scan->central_row;
        terms->given.central_row = true;
    }
}

static void take_quantities(const char *path, const struct scan_request *request,
                            struct scan_file *file) {
    file->scan.pixel_size = request->pixel_size;
    file->scan.source_axis = request->source_axis;
    if (!*file->origins[QUANTITY_PIXEL_SIZE])
        text_append(file->origins[QUANTITY_PIXEL_SIZE], ORIGIN_SIZE, "%s", path_name(path));
    if (!*file->origins[QUANTITY_SOURCE] && request->cone)
        text_append(file->origins[QUANTITY_SOURCE], ORIGIN_SIZE, "%s", path_name(path));
    text_append(file->aspect_origin, ORIGIN_SIZE, "%s", path_name(path));
}

static status check_central_row(const char *path, const struct lab_scan *scan) {
    const double rows = (double)scan->rows;
    const double margin = (double)larger(scan->rows, scan->columns);
    if (scan->rows == 0 || (scan->central_row >= -margin && scan->central_row <= rows + margin))
        return STATUS_OK;
    return fail_input("%s puts the central row at %g, far outside its %g rows; --central-row gives "
                      "another",
                      path, scan->central_row, rows);
}

/* An axis beside the beam's middle is treated as a shifted detector, which is then taken to face
 * the axis. It is really turned by offset/distance, which moves a column u by u²·offset/distance².
 */
static void warn_of_far_axis(const char *path, const struct lab_scan *scan,
                             const struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    const double half_width = (double)(scan->columns - 1) / 2;
    const double distance = 1e3 * request->source_detector / request->pixel_size;
    const double offset = fabs(scan->center - half_width);
    if (request->cone && offset * pow(half_width / distance, 2) > most_misplacement)
        log_warning(opening->file->observer,
                    "%s puts the axis %.0f columns off the middle, and the detector is taken to "
                    "face it. If the sample was moved instead of the detector, the outer columns "
                    "are misplaced by %.1f pixels; --cone-views can describe that",
                    path, offset, offset * pow(half_width / distance, 2));
}

status lab_geometry_apply(const char *path, const struct lab_scan *scan,
                          struct scan_opening *opening) {
    const struct scan_request *given = opening->request;
    if (geometry_request_views(&given->geometry))
        return STATUS_OK;
    struct scan_request *request = &opening->completed_request;
    *request = *given;
    opening->request = request;
    status result = complete_beam(path, scan, request);
    if (!result && scan->has_central_row && !given->geometry.given.central_row)
        result = check_central_row(path, scan);
    if (result)
        return result;
    complete_alignment(scan, &request->geometry);
    take_quantities(path, request, opening->file);
    opening->pixel_aspect = scan->pixel_aspect;
    if (scan->has_center) {
        warn_of_far_axis(path, scan, opening);
        opening->file->center = scan->center;
        text_append(opening->file->center_origin, ORIGIN_SIZE, "%s", path_name(path));
    }
    return STATUS_OK;
}
