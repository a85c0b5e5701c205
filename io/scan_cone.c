/* Whether the beam diverges, and how: from the options, or from the file's two distances. */
#include "core/log.h"
#include "io/scan_layout.h"

#include <stdio.h>

/* Synchrotrons record their source too. Under this half angle, in radians, the beam is parallel. */
static const double least_half_fan = 0.5 * PI / 180;

status scan_check_cone(const struct scan *scan) {
    if (scan->source_axis == 0 && scan->source_detector == 0)
        return STATUS_OK;
    if (scan->source_axis == 0 || scan->source_detector == 0)
        return fail_input("a cone beam needs both --source-axis and --source-detector");
    if (scan->source_detector < scan->source_axis)
        return fail_input("--source-detector %g is less than --source-axis %g, which puts the "
                          "detector before the sample",
                          scan->source_detector, scan->source_axis);
    return scan->pixel_size > 0
               ? STATUS_OK
               : fail_input("a cone beam needs the size of the detector's pixel: --pixel-size UM");
}

/* A pixel size at the sample has the magnification in it already. */
static bool file_has_cone(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    const char *origin = file->origins[QUANTITY_PIXEL_SIZE];
    const bool is_detectors =
        !strstr(origin, "sample/") && !strstr(origin, "objective/") && !strstr(origin, "actual_");
    const double half_width = (double)file->detector_columns * scan->pixel_size / 2e3;
    return scan->source_axis > 0 && scan->distance > 0 && is_detectors &&
           half_width > least_half_fan * (scan->source_axis + scan->distance);
}

status scan_settle_cone(const struct scan_request *request, struct scan_file *file) {
    struct scan *scan = &file->scan;
    const bool is_asked = request->source_axis > 0 || request->source_detector > 0;
    if (is_asked && !request->cone)
        return fail_input("give --no-cone or the source's distances, not both");
    if (!is_asked && !(request->cone && file_has_cone(file))) {
        scan->source_axis = 0;
        return STATUS_OK;
    }
    scan->source_detector = request->source_detector > 0 ? request->source_detector
                            : scan->distance > 0         ? scan->source_axis + scan->distance
                                                         : 0;
    /* The file's distance belongs to a geometry that the user has replaced. */
    if (is_asked && request->distance == 0) {
        scan->distance = fmax(0, scan->source_detector - scan->source_axis);
        snprintf(file->origins[QUANTITY_DISTANCE], ORIGIN_SIZE, "the source's two distances");
    }
    if (!is_asked)
        log_info("the file gives a cone beam, with the source %g mm from the axis and %g mm from "
                 "the detector; --no-cone takes it as parallel",
                 scan->source_axis, scan->source_detector);
    return scan_check_cone(scan);
}
