/* The Data Exchange layout: /exchange/{data,data_white,data_dark,theta}. */
#include "core/log.h"
#include "core/text.h"
#include "io/scan_file.h"
#include "io/units.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const stack_names[ROLE_COUNT] = {"/exchange/data", "/exchange/data_white",
                                                    "/exchange/data_dark"};
static const char theta_name[] = "/exchange/theta";

/* Flats and darks with no order of their own follow the projections', if only that fits. */
static void follow_projections(const struct stack *projections, struct stack *stack) {
    const bool fits = stack_length(stack, AXIS_ROW) == stack_length(projections, AXIS_ROW) &&
                      stack_length(stack, AXIS_COLUMN) == stack_length(projections, AXIS_COLUMN);
    const int *order = projections->order;
    const bool would_fit =
        stack->shape[order[AXIS_ROW]] == stack_length(projections, AXIS_ROW) &&
        stack->shape[order[AXIS_COLUMN]] == stack_length(projections, AXIS_COLUMN);
    if (would_fit && (!fits || stack->rank == 3))
        memcpy(stack->order, order, sizeof stack->order);
}

static status open_stack(hid_t handle, const struct scan_request *request, enum frame_role role,
                         struct scan_file *file) {
    struct stack *stack = &file->stacks[role];
    status result = stack_open(handle, file->path, stack_names[role], stack);
    if (result)
        return result;
    char *axes = h5_read_text(handle, stack_names[role], "axes");
    if (role != ROLE_PROJECTION) {
        if (request->axes || !axes || stack->rank == 2 ||
            !stack_order_from_text(axes, 3, stack->order))
            follow_projections(&file->stacks[ROLE_PROJECTION], stack);
    } else if (request->axes) {
        if (!stack_order_from_text(request->axes, stack->rank, stack->order))
            result =
                fail_input("--axes %s does not name the %d axes of %s; give theta, y and x in the "
                           "file's order, as in y:theta:x",
                           request->axes, stack->rank, stack->label);
    } else if (!stack_order_from_text(axes && *axes      ? axes
                                      : stack->rank == 2 ? "theta:x"
                                                         : "theta:y:x",
                                      stack->rank, stack->order)) {
        result =
            fail_input("%s: %s has the axes '%s', which is no order of theta, y and x; give the "
                       "order with --axes",
                       file->path, stack->label, axes);
    }
    free(axes);
    return result;
}

static bool read_number(hid_t handle, const char *name, double *value) {
    double *values = NULL;
    int64_t count = 0;
    const bool found = !h5_read_numbers(handle, "", name, SCAN_MOST_FRAMES, &values, &count) &&
                       count > 0 && isfinite(values[0]);
    *value = found ? values[0] : 0;
    free(values);
    return found;
}

/* With no unit they are degrees, unless they span a half or full turn only as radians. */
static status theta_unit(hid_t handle, struct scan_file *file, int64_t count, double *unit) {
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, file->scan.angles[i]);
        greatest = fmax(greatest, file->scan.angles[i]);
    }
    char *name = h5_read_text(handle, theta_name, "units");
    const bool is_named = name && *name;
    const bool looks_like_radians = greatest - least > 2.5 && greatest - least < 6.5;
    *unit = is_named ? unit_in_radians(name) : looks_like_radians ? 1 : PI / 180;
    status result = STATUS_OK;
    if (*unit == 0)
        result =
            fail_input("%s: %s has the unit '%s', which is neither degrees nor radians; give the "
                       "angles with --angles",
                       file->path, theta_name, name);
    else if (!is_named && looks_like_radians)
        log_warning(
            "%s has no unit and spans only %.3f, so it is read as radians; --angles overrides it",
            theta_name, greatest - least);
    snprintf(file->angles_origin, ORIGIN_SIZE, "%s, in %s", theta_name,
             is_named     ? name
             : *unit == 1 ? "radians"
                          : "degrees");
    free(name);
    return result;
}

static status read_angles(hid_t handle, struct scan_file *file, int64_t *count) {
    static const char rotation[] = "/process/acquisition/rotation";
    double unit = PI / 180;
    double start = 0;
    double step = 0;
    status result = STATUS_OK;
    if (h5_has_link(handle, theta_name)) {
        result = h5_read_numbers(handle, file->path, theta_name, SCAN_MOST_FRAMES,
                                 &file->scan.angles, count);
        if (!result)
            result = theta_unit(handle, file, *count, &unit);
    } else if (read_number(handle, "/process/acquisition/rotation/rotation_start", &start) &&
               read_number(handle, "/process/acquisition/rotation/rotation_step", &step) &&
               step != 0) {
        *count =
            smaller(stack_length(&file->stacks[ROLE_PROJECTION], AXIS_FRAME), SCAN_MOST_FRAMES);
        file->scan.angles = memory_zeroed(*count, sizeof(double));
        if (!file->scan.angles)
            return fail_memory("the angles");
        for (int64_t i = 0; i < *count; i++)
            file->scan.angles[i] = start + step * (double)i;
        snprintf(file->angles_origin, ORIGIN_SIZE, "the start and step in %s", rotation);
    }
    for (int64_t i = 0; i < *count && !result; i++)
        file->scan.angles[i] *= unit;
    return result;
}

struct pixel_place {
    const char *name;
    double microns; /* the unit where the file names none; 0 if sites differ */
};

static void read_pixel_size(hid_t handle, struct scan_file *file) {
    /* The last is the pixel at the sample at ALS (mm) and Elettra (µm), but the camera's own,
     * before magnification, in a file that describes an objective. */
    const bool has_objective =
        h5_has_link(handle, "/measurement/instrument/detection_system/objective") ||
        h5_has_link(handle, "/measurement/instrument/objective");
    const bool is_als = h5_has_link(handle, "/measurement/instrument/camera_motor_stack");
    const struct pixel_place places[] = {
        {"/measurement/instrument/detection_system/objective/resolution", 1},
        {"/measurement/instrument/objective/resolution", 1},
        {"/measurement/instrument/detector/actual_pixel_size_x", 1},
        {"/measurement/instrument/detector/pixel_size", is_als ? 1e3 : 0}};
    for (size_t i = 0; i < COUNT_OF(places) - has_objective; i++) {
        double value = 0;
        if (!read_number(handle, places[i].name, &value) || value <= 0)
            continue;
        char *unit = h5_read_text(handle, places[i].name, "units");
        const double microns = value * (unit && *unit ? unit_in_microns(unit) : places[i].microns);
        free(unit);
        if (microns >= 1e-4 && microns <= 1e5) {
            file->scan.pixel_size = microns;
            snprintf(file->pixel_size_origin, ORIGIN_SIZE, "%s", places[i].name);
        } else {
            log_warning("the pixel size in %s (%g) has no clear unit, so values are per pixel; "
                        "--pixel-size UM gives them in 1/cm",
                        places[i].name, value);
        }
        return;
    }
}

status dxchange_read(hid_t handle, const struct scan_request *request, struct scan_file *file,
                     int64_t *angle_count) {
    file->layout = "DXchange";
    if (!h5_has_link(handle, stack_names[ROLE_PROJECTION]))
        return fail_input("%s has no dataset %s, where a DXchange scan keeps its projections",
                          file->path, stack_names[ROLE_PROJECTION]);
    if (H5Aexists_by_name(handle, stack_names[ROLE_PROJECTION], "format_version", H5P_DEFAULT) >
            0 &&
        h5_has_link(handle, "/process/resolved"))
        return fail_input("%s is a volume that recon_mpi made, not a scan", file->path);
    status result = open_stack(handle, request, ROLE_PROJECTION, file);
    if (!result && request->kind == INPUT_COUNTS && !h5_has_link(handle, stack_names[ROLE_FLAT]))
        return fail_input(
            "%s has no flats (%s). If its projections are already corrected, say so with "
            "--input-kind transmission or --input-kind attenuation",
            file->path, stack_names[ROLE_FLAT]);
    for (int role = ROLE_FLAT; role < ROLE_COUNT && !result && request->kind == INPUT_COUNTS;
         role++)
        if (h5_has_link(handle, stack_names[role]))
            result = open_stack(handle, request, (enum frame_role)role, file);
    if (!result && !request->angles)
        result = read_angles(handle, file, angle_count);
    if (!result && request->pixel_size == 0)
        read_pixel_size(handle, file);
    return result;
}
