/* Waygate's (phoenix) .pca. It records no direction. Tomviz's reader found on one real scan that it
 * turns as SkyScan's "CC" does, and so as our scanner. */
#include "io/scan/lab/vendor.h"

static status check_mode(const struct lab_reading *reading) {
    static const struct {
        const char *name, *section, *key;
        int64_t most;
    } modes[] = {{.name = "a helical scan", .section = "Helixscan", .key = "Active"},
                 {.name = "a multi-scan", .section = "Multiscan", .key = "Active"},
                 {.name = "a free trajectory", .section = "Trajectory", .key = "Active"},
                 {.name = "a scan in tiles", .section = "VSensor", .key = "NumTiles", .most = 1},
                 {.name = "a scan in tiles", .section = "CT", .key = "NumTiles", .most = 1}};
    struct description *description = reading->description;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (description_count(description, modes[i].section, modes[i].key) > modes[i].most)
            return vendor_refuse_mode(description, modes[i].name, modes[i].section, modes[i].key,
                                      "");
    return STATUS_OK;
}

static void read_frames(struct description *description, struct lab_scan *scan) {
    description_require(description, "CT", "NumberImages");
    const int64_t count = description_count(description, "CT", "NumberImages");
    scan->frames = (struct frame_naming){.folder = "",
                                         .name = "",
                                         .separator = "",
                                         .digits = 5,
                                         .first = 1,
                                         .count = count,
                                         .count_key = "NumberImages"};
    scan->columns = description_count(description, "Image", "DimX");
    scan->rows = description_count(description, "Image", "DimY");
    scan->white_level = description_size(description, "Image", "FreeRay");
    const double sector = description_number(description, "CT", "RotationSector", 0);
    scan->angle_step = sector / (double)larger(1, count);
    scan->angle_endings[0] = ".pcp";
}

/* PixelsizeX may be that before binning, while the voxel is that of the stored frames. */
static void read_pixel(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    const double width = 1e3 * description_size(description, "Detector", "PixelsizeX");
    const double height = 1e3 * description_size(description, "Detector", "PixelsizeY");
    const double voxel = 1e3 * description_size(description, "Geometry", "VoxelSizeX");
    scan->pixel_size = width;
    scan->pixel_aspect = width > 0 ? height / width : 0;
    if (voxel == 0 || scan->source_axis == 0 || scan->source_detector == 0)
        return;
    scan->pixel_size = voxel * scan->source_detector / scan->source_axis;
    if (width == 0)
        return;
    const double binning = fmax(1, round(scan->pixel_size / width));
    if (fabs(scan->pixel_size / (binning * width) - 1) < 1e-3)
        scan->pixel_size = binning * width;
    else if (reading->request->pixel_size == 0)
        log_warning(reading->observer,
                    "%s: VoxelSizeX makes a pixel of the detector %g um wide, which is used, but "
                    "PixelsizeX is %g um; --pixel-size UM says which is right",
                    description->path, scan->pixel_size, width);
}

static void read_alignment(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    const struct geometry_request *given = &reading->request->geometry;
    scan->center = description_number(description, "Geometry", "cx", 0);
    const double columns = (double)scan->columns;
    const bool is_middle = scan->center == (columns - 1) / 2 || scan->center == columns / 2;
    /* The vendor corrects cx by this, in a way that is not published. */
    const bool is_corrected = description_number(description, "Geometry", "CalibValue", 0) != 0;
    scan->has_center = scan->center > 0 && scan->columns > 0 && !is_middle && !is_corrected;
    scan->central_row = description_number(description, "Geometry", "cy", 0);
    scan->has_central_row = scan->central_row != 0;
    scan->roll = description_number(description, "Geometry", "DetectorRot", 0);
    if (scan->roll != 0 && !given->given.roll)
        vendor_warn_of_sign(reading, "DetectorRot", "--roll", scan->roll, -scan->roll);
    scan->laminography = description_number(description, "Geometry", "Tilt", 0);
    if (scan->laminography != 0 && !given->given.laminography)
        vendor_warn_of_sign(reading, "Tilt", "--laminography", scan->laminography,
                            -scan->laminography);
}

static status read_pca(const struct lab_reading *reading, struct lab_scan *scan) {
    struct description *description = reading->description;
    const status result = check_mode(reading);
    if (result)
        return result;
    read_frames(description, scan);
    scan->source_axis = description_size(description, "Geometry", "FOD");
    scan->source_detector = description_size(description, "Geometry", "FDD");
    read_pixel(reading, scan);
    read_alignment(reading, scan);
    if (!reading->request->geometry.given.reverse)
        log_info(reading->observer,
                 "a .pca does not record which way the scanner turns, so the usual direction is "
                 "assumed; the check tells if --reverse fits better");
    return STATUS_OK;
}

/* Statistics programs use the ending too. */
static bool describes_scan(const struct description *description) {
    return description_has_section(description, "Geometry") ||
           description_has_section(description, "CT");
}

const struct vendor waygate_vendor = {
    .name = "Waygate", .ending = ".pca", .describes_scan = describes_scan, .read = read_pca};
