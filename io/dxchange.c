/* The Data Exchange layout: /exchange/{data,data_white,data_dark,theta}. */
#include "core/text.h"
#include "io/scan_layout.h"

#include <stdlib.h>
#include <strings.h>

#define INSTRUMENT "/measurement/instrument/"
#define ACQUISITION "/process/acquisition/"

static void read_quantities(struct scan_opening *opening) {
    const hid_t handle = opening->handle;
    const bool has_objective = h5_has_link(handle, INSTRUMENT "detection_system/objective") ||
                               h5_has_link(handle, INSTRUMENT "objective");
    const bool is_als = h5_has_link(handle, INSTRUMENT "camera_motor_stack");
    const bool is_aps = has_objective || h5_has_link(handle, INSTRUMENT "detector_motor_stack") ||
                        h5_has_link(handle, INSTRUMENT "detector/actual_pixel_size_x");
    const struct {
        enum quantity quantity;
        const char *name, *usual_unit;
    } places[] = {{QUANTITY_ENERGY, INSTRUMENT "monochromator/energy",
                   is_als   ? "eV"
                   : is_aps ? "keV"
                            : NULL},
                  {QUANTITY_DISTANCE, INSTRUMENT "detector_motor_stack/setup/z", NULL},
                  {QUANTITY_DISTANCE, INSTRUMENT "camera_motor_stack/setup/camera_distance", "mm"},
                  {QUANTITY_DISTANCE, INSTRUMENT "detector/distance", "mm"},
                  {QUANTITY_SOURCE, INSTRUMENT "source/distance", NULL},
                  {QUANTITY_PIXEL_SIZE, INSTRUMENT "detection_system/objective/resolution", "um"},
                  {QUANTITY_PIXEL_SIZE, INSTRUMENT "objective/resolution", "um"},
                  {QUANTITY_PIXEL_SIZE, INSTRUMENT "detector/actual_pixel_size_x", "um"},
                  {QUANTITY_PIXEL_SIZE, INSTRUMENT "detector/pixel_size", is_als ? "mm" : NULL}};
    /* The last is the pixel at the sample at ALS (mm) and Elettra (µm), but the camera's own,
     * before magnification, in a file that describes an objective. */
    for (size_t i = 0; i < COUNT_OF(places) - has_objective; i++)
        scan_read_quantity(opening, places[i].quantity, places[i].name, NULL, places[i].usual_unit);
}

/* APS files without theta have the plan of the rotation. */
static void read_rotation(struct scan_opening *opening) {
    if (!scan_read_number(opening->handle, ACQUISITION "rotation/rotation_start", NULL,
                          &opening->first_angle) ||
        !scan_read_number(opening->handle, ACQUISITION "rotation/rotation_step", NULL,
                          &opening->angle_step))
        opening->angle_step = 0;
    if (opening->angle_step != 0)
        text_append(opening->file->angles_origin, ORIGIN_SIZE,
                    "the start and step in " ACQUISITION "rotation");
}

static void find_flats(struct scan_opening *opening, const char *group) {
    char *early = opening->frames[ROLE_FLAT];
    scan_look_for(opening, group, "data_white_pre", early);
    if (*early)
        scan_look_for(opening, group, "data_white_post", opening->late_flats);
    scan_look_for(opening, group, "data_white", early);
    scan_look_for(opening, group, "data_white_post", *early ? opening->late_flats : early);

    char *mode = h5_read_text(opening->handle, ACQUISITION "flat_fields/flat_field_mode", NULL);
    double count = 0;
    if (mode && strcasecmp(mode, "both") == 0 &&
        scan_read_number(opening->handle, ACQUISITION "flat_fields/num_flat_fields", NULL, &count))
        opening->flats_at_each_end = (int64_t)fmin(fmax(count, 0), SCAN_MOST_FRAMES);
    free(mode);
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
    return name_in(slash && h5_has_link(opening->handle, name_in(parent, "data_white").text)
                       ? parent
                       : "exchange",
                   "");
}

status dxchange_read(struct scan_opening *opening) {
    const struct h5_name group = choose_group(opening);
    const struct h5_name data = name_in(group.text, "data");
    int64_t shape[3];
    /* In a NeXus entry, `data` is a group. */
    if (opening->request->entry
            ? h5_shape(opening->handle, data.text, shape) < 0
            : !h5_has_link(opening->handle,
                           opening->request->frames[ROLE_PROJECTION] ? group.text : data.text))
        return STATUS_OK;
    if (H5Aexists_by_name(opening->handle, data.text, "format_version", H5P_DEFAULT) > 0 &&
        h5_has_link(opening->handle, "/process/resolved"))
        return fail_input("%s is a volume that recon_mpi made, not a scan", opening->file->path);
    opening->file->layout = "DXchange";
    opening->flats_hint = "/exchange/data_white";
    scan_look_for(opening, group.text, "data", opening->frames[ROLE_PROJECTION]);
    scan_look_for(opening, group.text, "data_dark", opening->frames[ROLE_DARK]);
    scan_look_for(opening, group.text, "image_key", opening->image_key);
    scan_look_for(opening, group.text, "theta", opening->theta);
    find_flats(opening, group.text);
    read_rotation(opening);
    read_quantities(opening);
    return STATUS_OK;
}
