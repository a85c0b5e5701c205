#include "io/scan/steps/scan_checks.h"

#include "io/scan/steps/scan_levels.h"

status scan_check_request(const struct scan_request *request) {
    if (request->theta && request->angles)
        return fail_input("give --theta or --angles, not both");
    for (int role = ROLE_FLAT; role < ROLE_COUNT; role++)
        if (request->frames[role] && request->kind != INPUT_COUNTS)
            return fail_input(
                "--%ss does not apply to projections that --input-kind calls corrected",
                role_name((enum frame_role)role));
    if (request->flat_exposure > 0 &&
        (request->kind != INPUT_COUNTS || request->has_level[ROLE_FLAT]))
        return fail_input("--flat-exposure applies only to flats, and %s leaves none",
                          request->kind != INPUT_COUNTS ? "--input-kind" : "--white-level");
    return scan_check_levels(request);
}

status scan_check_cone(const struct scan *scan) {
    if (scan->source_axis == 0 && scan->source_detector == 0)
        return STATUS_OK;
    if (scan->source_axis == 0 || scan->source_detector == 0)
        return fail_input("a cone beam needs both --source-axis and --source-detector");
    if (scan->source_detector < scan->source_axis)
        return fail_input("--source-detector %g is less than --source-axis %g, which puts the "
                          "detector before the sample",
                          scan->source_detector, scan->source_axis);
    if (scan->pixel_size > 0)
        return STATUS_OK;
    return fail_input("a cone beam needs the size of the detector's pixel: --pixel-size UM");
}

status scan_check_aspect(const struct scan_request *request, const struct scan *scan) {
    if (request->pixel_aspect == 0 || scan->pixel_size > 0)
        return STATUS_OK;
    return fail_input("--pixel-aspect needs the pixel's width, which the file does not give: "
                      "--pixel-size UM");
}

void scan_warn_of_no_darks(const struct scan_file *file) {
    /* Frames that were scaled to a white level have had their dark taken off. */
    if (file->scan.kind == INPUT_COUNTS && file->scan.frames[ROLE_DARK] == 0 &&
        !file->has_level[ROLE_FLAT])
        log_warning(file->observer,
                    "%s has no darks; taking them as 0. --darks or --dark-level gives them",
                    file->path);
}
