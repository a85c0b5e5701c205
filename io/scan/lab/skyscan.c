/* Bruker SkyScan's .log. "CC" turns as our scanner does, as in TIGRE's reader. */
#include "io/scan/lab/vendor.h"

#include "core/text.h"
#include "io/file/paths.h"

#include <string.h>
#include <strings.h>

static const char section[] = "Acquisition";

static bool is_named_after(const struct description *description, const char *prefix) {
    const char *name = path_name(description->path);
    return prefix && strlen(name) == strlen(prefix) + strlen(".log") &&
           strncasecmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_skyscan_log(const struct description *description) {
    return description_last_text(description, section, "Rotation Step (deg)") ||
           description_last_text(description, section, "Object to Source (mm)");
}

/* The vendor's programs copy the scan's log beside their slices, and add the slices' own prefix. */
static bool describes_slices(const struct description *description) {
    if (is_named_after(description, description_last_text(description, section, "Filename Prefix")))
        return false;
    const char *slices =
        description_last_text(description, "File name convention", "Filename Prefix");
    return is_named_after(description, slices) || text_ends_with(description->path, "_rec.log");
}

static bool describes_scan(const struct description *description) {
    return is_skyscan_log(description) && !describes_slices(description);
}

static bool is_set_to(struct description *description, const char *key, const char *word) {
    return strncasecmp(description_text(description, section, key), word, strlen(word)) == 0;
}

/* Each part of a connected scan is a circular scan, with the log <prefix>~NN.log. */
static status check_connection(const struct lab_reading *reading) {
    struct description *description = reading->description;
    static const char key[] = "Number of connected scans";
    const long long parts = description_count(description, section, key);
    if (parts <= 1)
        return STATUS_OK;
    const char *prefix = description_text(description, section, "Filename Prefix");
    if (!strchr(prefix, '~') || !is_named_after(description, prefix))
        return vendor_refuse_mode(description, "connected scans", section, key,
                                  "Each part can be reconstructed alone, from its own NAME~NN.log");
    log_warning(reading->observer,
                "%s is one of %lld connected scans; it is reconstructed alone, and the parts are "
                "not joined",
                description->path, parts);
    return STATUS_OK;
}

static status check_mode(const struct lab_reading *reading) {
    struct description *description = reading->description;
    const struct geometry_request *given = &reading->request->geometry;
    static const char trajectory[] = "Scanning Trajectory";
    static const char offsets[] = "Number Of Horizontal Offset Positions";
    if (*description_text(description, section, trajectory) &&
        !is_set_to(description, trajectory, "ROUND") && !given->given.pitch)
        return vendor_refuse_mode(description, "a helical (spiral) scan", section, trajectory,
                                  "If its angles advance evenly, --pitch MM gives the travel");
    if (description_count(description, section, offsets) > 1)
        return vendor_refuse_mode(description, "an offset scan", section, offsets, "");
    if (is_set_to(description, "Random Movement", "ON") && !given->shifts)
        return vendor_refuse_mode(description, "random movement", section, "Random Movement",
                                  "If the scanner has moved the frames back, so that the sample "
                                  "stands still in them, say so with --shifts none");
    if (*description_text(description, section, "Image Format") &&
        !is_set_to(description, "Image Format", "TIF"))
        return vendor_refuse_mode(description, "frames that are not TIFF", section, "Image Format",
                                  "");
    return check_connection(reading);
}

static void read_frames(struct description *description, struct lab_scan *scan) {
    description_require(description, section, "Number Of Files");
    scan->frames = (struct frame_naming){
        .folder = "",
        .name = description_text(description, section, "Filename Prefix"),
        .separator = "",
        .digits = description_count(description, section, "Filename Index Length"),
        .count = description_count(description, section, "Number Of Files"),
        .count_key = "Number Of Files",
        .may_count_overview = true};
    scan->rows = description_count(description, section, "Number Of Rows");
    scan->columns = description_count(description, section, "Number Of Columns");
}

static void read_white_level(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    if (is_set_to(description, "Flat Field Correction", "OFF"))
        return;
    scan->white_level = description_size(description, section, "Reference Intensity");
    const int64_t depth = description_count(description, section, "Depth (bits)");
    const bool is_needed =
        reading->request->kind == INPUT_COUNTS && !scan_request_gives(reading->request, ROLE_FLAT);
    if (scan->white_level > 0 || depth == 0 || depth > 16 || !is_needed)
        return;
    scan->white_level = (double)((1 << depth) - 1);
    log_warning(reading->observer,
                "%s has no Reference Intensity, so the open beam is taken to count %g. If it "
                "counts less, the attenuation is too high; --white-level N or --air N mends that",
                description->path, scan->white_level);
}

static status read_orbit(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    scan->source_axis = description_size(description, section, "Object to Source (mm)");
    scan->source_detector = description_size(description, section, "Camera to Source (mm)");
    const double at_axis = description_size(description, section, "Image Pixel Size (um)");
    if (scan->source_axis > 0)
        scan->pixel_size = at_axis * scan->source_detector / scan->source_axis;
    double ratio = description_size(description, "System", "Camera X/Y Ratio");
    if (ratio == 0)
        ratio = description_size(description, "System", "CameraXYRatio");
    scan->pixel_aspect = ratio > 0 ? 1 / ratio : 0;
    scan->angle_step = description_number(description, section, "Rotation Step (deg)", 0);
    const char *direction = description_text(description, section, "Rotation Direction");
    scan->reverse = is_set_to(description, "Rotation Direction", "CW");
    if (!*direction && !reading->request->geometry.given.reverse)
        log_warning(reading->observer,
                    "%s has no Rotation Direction, so CC is assumed; --reverse gives CW",
                    description->path);
    if (scan->reverse || !*direction || is_set_to(description, "Rotation Direction", "CC"))
        return STATUS_OK;
    return fail_input("%s: the Rotation Direction '%.40s' is neither CC nor CW", description->path,
                      direction);
}

/* The centre is not in the log, but for the vendor's own "Postalignment", of unknown sign. */
static void read_alignment(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    scan->central_row = description_number(description, section, "Optical Axis (line)", NAN);
    scan->has_central_row = !isnan(scan->central_row);
    if (scan->has_central_row && !reading->request->geometry.given.central_row)
        log_info(reading->observer,
                 "the Optical Axis, line %g, is counted from the frames' first row; no real scan "
                 "has confirmed that, and --central-row overrides it",
                 scan->central_row);
    const double turn = description_number(description, section, "Image Rotation", 0);
    if (turn == 0 || reading->request->geometry.given.roll)
        return;
    if (is_set_to(description, "Geometrical Correction", "ON")) {
        log_info(reading->observer,
                 "the Image Rotation of %g degrees is taken as undone by the scanner's "
                 "Geometrical Correction; if the axis is still tilted, --roll gives it",
                 turn);
        return;
    }
    scan->roll = turn;
    vendor_warn_of_sign(reading, "Image Rotation", "--roll", turn, -turn);
}

static status read_log(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    if (!is_skyscan_log(description))
        return fail_input("%s is not the log of a Bruker SkyScan scan, which has a Rotation Step "
                          "under [%s]",
                          description->path, section);
    if (describes_slices(description))
        return fail_input("%s is the log of slices that SkyScan's own program reconstructed; give "
                          "the log beside the projections",
                          description->path);
    const status result = check_mode(reading);
    if (result)
        return result;
    read_frames(description, scan);
    read_white_level(reading, scan);
    read_alignment(reading, scan);
    const char *hardening =
        description_last_text(description, "Reconstruction", "Beam Hardening Correction (%)");
    scan->hardening.is_recorded = hardening && strpbrk(hardening, "123456789");
    return read_orbit(reading, scan);
}

const struct vendor skyscan_vendor = {.name = "Bruker SkyScan",
                                      .ending = ".log",
                                      .describes_scan = describes_scan,
                                      .describes_slices = describes_slices,
                                      .read = read_log};
