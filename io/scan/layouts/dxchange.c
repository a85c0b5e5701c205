#include "io/scan/layouts/dxchange.h"

#include "core/text.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/layouts/entries.h"
#include "io/scan/scan_items.h"
#include "io/scan/scan_quantities.h"

#include <stdlib.h>

static void read_pixel(struct scan_opening *opening, bool has_objective, bool is_als) {
    static const char *const magnified[] = {DXCHANGE_INSTRUMENT
                                            "detection_system/objective/resolution",
                                            DXCHANGE_INSTRUMENT "objective/resolution",
                                            DXCHANGE_INSTRUMENT "detector/actual_pixel_size_x"};
    const char *origin = opening->file->origins[QUANTITY_PIXEL_SIZE];
    const bool is_given = *origin != '\0';
    for (size_t i = 0; i < COUNT_OF(magnified); i++)
        scan_read_quantity(opening, QUANTITY_PIXEL_SIZE, magnified[i], NULL, "um");
    if (*origin && !is_given)
        opening->pixel_place = PIXEL_BEHIND_OPTICS;
    /* This is the pixel at the sample at ALS (mm) and Elettra (µm), but the camera's own, before
     * magnification, in a file that describes an objective. */
    if (!has_objective)
        scan_read_quantity(opening, QUANTITY_PIXEL_SIZE, DXCHANGE_INSTRUMENT "detector/pixel_size",
                           NULL, is_als ? "mm" : NULL);
    scan_read_aspect(opening, DXCHANGE_INSTRUMENT "detector", "actual_pixel_size_x",
                     "actual_pixel_size_y");
    scan_read_aspect(opening, DXCHANGE_INSTRUMENT "detector", "binning_x", "binning_y");
    scan_read_aspect(opening, DXCHANGE_INSTRUMENT "detector", "pixel_size_x", "pixel_size_y");
    scan_read_aspect(opening, DXCHANGE_INSTRUMENT "detector", "x_pixel_size", "y_pixel_size");
}

static void read_quantities(struct scan_opening *opening) {
    const hid_t handle = opening->handle;
    const bool has_objective =
        h5_has_link(handle, DXCHANGE_INSTRUMENT "detection_system/objective") ||
        h5_has_link(handle, DXCHANGE_INSTRUMENT "objective");
    const bool is_als = h5_has_link(handle, DXCHANGE_INSTRUMENT "camera_motor_stack");
    const bool is_aps = has_objective ||
                        h5_has_link(handle, DXCHANGE_INSTRUMENT "detector_motor_stack") ||
                        h5_has_link(handle, DXCHANGE_INSTRUMENT "detector/actual_pixel_size_x");
    const char *energy_unit = is_aps ? "keV" : NULL;
    scan_read_quantity(opening, QUANTITY_ENERGY, DXCHANGE_INSTRUMENT "monochromator/energy", NULL,
                       is_als ? "eV" : energy_unit);
    scan_read_quantity(opening, QUANTITY_DISTANCE,
                       DXCHANGE_INSTRUMENT "detector_motor_stack/setup/z", NULL, NULL);
    scan_read_quantity(opening, QUANTITY_DISTANCE,
                       DXCHANGE_INSTRUMENT "camera_motor_stack/setup/camera_distance", NULL, "mm");
    scan_read_quantity(opening, QUANTITY_DISTANCE, DXCHANGE_INSTRUMENT "detector/distance", NULL,
                       "mm");
    scan_read_quantity(opening, QUANTITY_SOURCE, DXCHANGE_INSTRUMENT "source/distance", NULL, NULL);
    read_pixel(opening, has_objective, is_als);
}

/* APS renamed its fields in 2022. Gives the name that the file has, in /process/acquisition. */
static struct h5_name aps_name(const struct scan_opening *opening, const char *older,
                               const char *newer) {
    const struct h5_name name = name_in(DXCHANGE_ACQUISITION, older);
    return h5_has_link(opening->handle, name.text) ? name : name_in(DXCHANGE_ACQUISITION, newer);
}

static void read_plan(struct scan_opening *opening, const char *start, const char *step) {
    if (opening->angle_step != 0)
        return;
    double first = 0;
    double each = 0;
    if (!scan_read_degrees(opening->handle, start, &first) ||
        !scan_read_degrees(opening->handle, step, &each) || each == 0)
        return;
    opening->first_angle = first;
    opening->angle_step = each;
    text_append(opening->file->angles_origin, ORIGIN_SIZE, "the start and step in %s",
                name_above(step).text);
}

/* Files without theta have the plan of the rotation. */
static void read_rotation(struct scan_opening *opening) {
    read_plan(opening, aps_name(opening, "rotation/rotation_start", "rotation/start").text,
              aps_name(opening, "rotation/rotation_step", "rotation/step").text);
    read_plan(opening, DXCHANGE_ACQUISITION "setup/rotation_start_angle",
              DXCHANGE_ACQUISITION "setup/angular_step");
    double count = 0;
    if (scan_read_number(opening->handle, DXCHANGE_ACQUISITION "rotation/num_angles", NULL, &count))
        opening->planned_angles = (int64_t)fmin(fmax(count, 0), SCAN_MOST_FRAMES);
    /* ALS gives the arc, with both its ends. */
    double arc = 0;
    if (opening->angle_step != 0 || count < 2 ||
        !scan_read_degrees(opening->handle, DXCHANGE_ACQUISITION "rotation/range", &arc) ||
        arc == 0)
        return;
    opening->angle_step = arc / (count - 1);
    text_append(opening->file->angles_origin, ORIGIN_SIZE,
                "the range and num_angles in " DXCHANGE_ACQUISITION
                "rotation, taken with both ends");
}

static void find_flats(struct scan_opening *opening, const char *group) {
    char *early = opening->frames[ROLE_FLAT];
    scan_look_for(opening, group, "data_white_pre", early);
    if (*early)
        scan_look_for(opening, group, "data_white_post", opening->late_flats);
    scan_look_for(opening, group, "data_white", early);
    scan_look_for(opening, group, "data_white_post", *early ? opening->late_flats : early);

    const struct h5_name mode =
        aps_name(opening, "flat_fields/flat_field_mode", "flat_fields/mode");
    const struct h5_name number =
        aps_name(opening, "flat_fields/num_flat_fields", "flat_fields/number");
    double count = 0;
    if (scan_text_is(opening->handle, mode.text, "both") &&
        scan_read_number(opening->handle, number.text, NULL, &count))
        opening->flats_at_each_end = (int64_t)fmin(fmax(count, 0), SCAN_MOST_FRAMES);
}

/* An APS scan that takes no flats, or no darks, may record one value in their place. */
static void read_level(struct scan_opening *opening, enum frame_role role) {
    const char *kind = role_name(role);
    char group[ORIGIN_SIZE] = "";
    char older_mode[32] = "";
    char older_value[32] = "";
    text_append(group, sizeof group, DXCHANGE_ACQUISITION "%s_fields", kind);
    text_append(older_mode, sizeof older_mode, "%s_field_mode", kind);
    text_append(older_value, sizeof older_value, "%s_field_value", kind);
    if (!scan_text_is(opening->handle, name_in(group, older_mode).text, "none") &&
        !scan_text_is(opening->handle, name_in(group, "mode").text, "none"))
        return;
    double level = 0;
    if (scan_read_number(opening->handle, name_in(group, older_value).text, NULL, &level) ||
        scan_read_number(opening->handle, name_in(group, "value").text, NULL, &level))
        opening->levels[role] = fmax(level, 0);
}

/* The user's entry; or the group of the user's data, if it has flats of its own. */
static struct h5_name choose_group(const struct scan_opening *opening) {
    const char *data = opening->request->frames[ROLE_PROJECTION];
    const char *slash = data ? strrchr(data, '/') : NULL;
    char parent[ORIGIN_SIZE] = "";
    if (opening->request->entry)
        return name_in(opening->request->entry, "");
    if (slash)
        text_append(parent, sizeof parent, "%.*s", (int)(slash - data), data);
    const bool has_flats =
        slash && h5_has_link(opening->handle, name_in(parent, "data_white").text);
    return name_in(has_flats ? parent : "exchange", "");
}

static bool has_scan(const struct scan_opening *opening, const char *group) {
    const struct h5_name data = name_in(group, "data");
    int64_t shape[3];
    /* In a NeXus entry, `data` is a group. */
    if (opening->request->entry)
        return h5_shape(opening->handle, data.text, shape) >= 0;
    return h5_has_link(opening->handle,
                       opening->request->frames[ROLE_PROJECTION] ? group : data.text);
}

/* Any option that speaks of the frames or of their correction wins over the file's word. */
static void read_kind(struct scan_opening *opening, const char *data) {
    const struct scan_request *request = opening->request;
    bool is_given = request->kind != INPUT_COUNTS || request->flat_exposure > 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        is_given |= scan_request_gives(request, (enum frame_role)role);
    char *kind = is_given ? NULL : h5_read_text(opening->handle, data, DXCHANGE_KIND);
    if (kind && strcmp(kind, "attenuation") == 0)
        opening->file->scan.kind = INPUT_ATTENUATION;
    free(kind);
}

static status read_file(struct scan_opening *opening, bool *found) {
    const struct h5_name group = choose_group(opening);
    const struct h5_name data = name_in(group.text, "data");
    if (!has_scan(opening, group.text))
        return STATUS_OK;
    if (H5Aexists_by_name(opening->handle, data.text, "format_version", H5P_DEFAULT) > 0 &&
        h5_has_link(opening->handle, "/process/resolved"))
        return fail_input("%s is a volume that recon_mpi made, not a scan", opening->file->path);
    *found = true;
    scan_look_for(opening, group.text, "data", opening->frames[ROLE_PROJECTION]);
    scan_look_for(opening, group.text, "data_dark", opening->frames[ROLE_DARK]);
    scan_look_for(opening, group.text, "image_key", opening->image_key);
    scan_look_for(opening, group.text, "theta", opening->theta);
    read_kind(opening, data.text);
    find_flats(opening, group.text);
    read_level(opening, ROLE_FLAT);
    read_level(opening, ROLE_DARK);
    read_rotation(opening);
    read_quantities(opening);
    return STATUS_OK;
}

const struct scan_layout dxchange_layout = {
    .name = "DXchange", .flats_hint = "/exchange/data_white", .read = read_file};
