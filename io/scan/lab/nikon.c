/* Nikon's .xtekct. The signs are those of CIL's reader, whose scanner is ours turned by 180° about
 * x: so the frames are not mirrored, and the scanner turns the other way. */
#include "io/scan/lab/vendor.h"

#include "io/text/units.h"

#include <string.h>
#include <strings.h>

static const char section[] = "XTekCT";

static void read_frames(struct description *description, struct lab_scan *scan) {
    description_require(description, section, "Projections");
    const char *separator = description_last_text(description, section, "InputSeparator");
    scan->frames =
        (struct frame_naming){.folder = description_text(description, section, "InputFolderName"),
                              .name = description_text(description, section, "Name"),
                              .separator = separator ? separator : "_",
                              .first = 1,
                              .count = description_count(description, section, "Projections"),
                              .count_key = "Projections"};
    scan->columns = description_count(description, section, "DetectorPixelsX");
    scan->rows = description_count(description, section, "DetectorPixelsY");
    scan->white_level = description_size(description, section, "WhiteLevel");
}

static void read_orbit(struct description *description, struct lab_scan *scan) {
    scan->source_axis = description_size(description, section, "SrcToObject");
    scan->source_detector = description_size(description, section, "SrcToDetector");
    const double width = description_size(description, section, "DetectorPixelSizeX");
    const double height = description_size(description, section, "DetectorPixelSizeY");
    scan->pixel_size = 1e3 * width;
    scan->pixel_aspect = width > 0 ? height / width : 0;
    scan->first_angle = description_number(description, section, "InitialAngle", 0);
    scan->angle_step = description_number(description, section, "AngularStep", 0);
    scan->angle_endings[0] = "_ctdata.txt";
    scan->angle_endings[1] = ".ang";
    scan->reverse = true;
}

/* The older keys are in mm on the detector, at its top and bottom; the newer ones are in mm at the
 * object, and degrees. All are 0 until the vendor's program has measured them. */
static void read_axis(struct description *description, struct lab_scan *scan) {
    const double top = description_number(description, section, "CentreOfRotationTop", 0);
    const double bottom = description_number(description, section, "CentreOfRotationBottom", 0);
    const double at_object = description_number(description, section, "ObjectOffsetX", 0);
    const double height = description_size(description, section, "DetectorPixelSizeY");
    double roll = description_number(description, section, "ObjectRoll", 0) * DEGREE;
    if (roll == 0 && height > 0 && scan->rows > 0)
        roll = atan((bottom - top) / (height * (double)scan->rows));
    /* The axis is rolled about the beam first, and then tilted about the rows. */
    const double tilt = description_number(description, section, "ObjectTilt", 0) * DEGREE;
    scan->roll = atan(tan(roll) / cos(tilt)) / DEGREE;
    scan->laminography = 0 - asin(sin(tilt) * cos(roll)) / DEGREE;

    const bool is_measured = top != 0 || bottom != 0 || at_object != 0;
    /* Readers disagree on the sign of this offset, and a search needs none. */
    const bool is_moved = description_number(description, section, "DetectorOffsetX", 0) != 0;
    scan->has_center = is_measured && !is_moved && scan->columns > 0 && scan->pixel_size > 0 &&
                       scan->source_axis > 0;
    if (!scan->has_center)
        return;
    const double offset =
        at_object != 0 ? at_object * scan->source_detector / scan->source_axis : (top + bottom) / 2;
    scan->center = (double)(scan->columns - 1) / 2 + 1e3 * offset / scan->pixel_size;
}

/* A detector that is raised meets the central plane in a lower row, which has a greater number. */
static void read_central_row(const struct lab_reading *reading, struct lab_scan *scan) {
    const double raised = description_number(reading->description, section, "DetectorOffsetY", 0);
    if (raised == 0 || reading->request->geometry.given.central_row)
        return;
    description_require(reading->description, section, "DetectorPixelsY");
    description_require(reading->description, section, "DetectorPixelSizeY");
    const double middle = (double)(scan->rows - 1) / 2;
    const double rows =
        raised / description_number(reading->description, section, "DetectorPixelSizeY", 1);
    scan->has_central_row = true;
    scan->central_row = middle + rows;
    vendor_warn_of_sign(reading, "DetectorOffsetY", "--central-row", middle + rows, middle - rows);
}

static void read_hardening(struct description *description, struct lab_scan *scan) {
    const double linear = description_number(description, section, "CoefX1", 1);
    const double square = description_number(description, section, "CoefX2", 0);
    const double cube = description_number(description, section, "CoefX3", 0);
    const double fourth = description_number(description, section, "CoefX4", 0);
    scan->hardening.is_recorded = square != 0 || cube != 0 || fourth != 0;
    if (fourth != 0 || linear <= 0)
        return;
    scan->hardening.square = square / linear;
    scan->hardening.cube = cube / linear;
}

/* Older programs have no key for a tilted stage, and operators put it in the scan's name. */
static void warn_of_named_tilt(const struct lab_reading *reading, const struct lab_scan *scan) {
    const char *name = scan->frames.name;
    const bool names_tilt = strcasestr(name, "tilt") || strcasestr(name, "lamino");
    if (names_tilt && scan->laminography == 0 && !reading->request->geometry.given.laminography)
        log_warning(reading->observer,
                    "%s: the name '%s' suggests a tilted axis, but no ObjectTilt records one, so "
                    "it is taken as upright. --laminography DEG gives the tilt, and "
                    "--laminography 0 confirms that there is none",
                    reading->description->path, name);
}

static status read_helix(const struct lab_reading *reading, struct lab_scan *scan) {
    (void)scan;
    return fail_input("%s describes a helical scan of Nikon's, which is not supported. Give its "
                      "frames as a pattern, with --angles, --pitch and the source's distances",
                      reading->description->path);
}

static status read_circle(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    if (description_has_section(description, "XTekHelixCT"))
        return read_helix(reading, scan);
    if (!description_has_section(description, section))
        return fail_input("%s has no keys under [%s], as Nikon's circular scans have",
                          description->path, section);
    const char *units = description_text(description, section, "Units");
    if (*units && strcasecmp(units, "mm") != 0)
        return vendor_refuse_mode(description, "lengths in another unit than mm", section, "Units",
                                  "");
    read_frames(description, scan);
    read_orbit(description, scan);
    read_axis(description, scan);
    read_central_row(reading, scan);
    read_hardening(description, scan);
    warn_of_named_tilt(reading, scan);
    return STATUS_OK;
}

const struct vendor nikon_vendor = {.name = "Nikon", .ending = ".xtekct", .read = read_circle};
const struct vendor nikon_helix_vendor = {
    .name = "Nikon", .ending = ".xtekhelixct", .read = read_helix};
