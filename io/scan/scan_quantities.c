#include "io/scan/scan_quantities.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/scan/scan_items.h"
#include "io/scan/steps/scan_checks.h"
#include "io/text/units.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *option;
    double least, most;
} quantities[QUANTITY_COUNT] = {
    [QUANTITY_PIXEL_SIZE] = {.option = "--pixel-size", .least = 1e-4, .most = 1e5},
    [QUANTITY_ENERGY] = {.option = "--energy", .least = 1e-2, .most = 1e5},
    [QUANTITY_DISTANCE] = {.option = "--distance", .least = 1e-3, .most = 1e6},
    [QUANTITY_SOURCE] = {.option = "--source-axis", .least = 1e-3, .most = 1e7}};

static double *value_of(struct scan *scan, enum quantity quantity) {
    double *const values[QUANTITY_COUNT] = {[QUANTITY_PIXEL_SIZE] = &scan->pixel_size,
                                            [QUANTITY_ENERGY] = &scan->energy,
                                            [QUANTITY_DISTANCE] = &scan->distance,
                                            [QUANTITY_SOURCE] = &scan->source_axis};
    return values[quantity];
}

static double size_of_unit(enum quantity quantity, const char *unit) {
    if (quantity == QUANTITY_ENERGY)
        return unit_in_kev(unit);
    return unit_in_microns(unit) / (quantity == QUANTITY_PIXEL_SIZE ? 1 : 1e3);
}

static bool is_possible(enum quantity quantity, double value) {
    return value >= quantities[quantity].least && value <= quantities[quantity].most;
}

void scan_take_quantity(struct scan_file *file, enum quantity quantity, double value,
                        const char *origin) {
    if (!is_possible(quantity, value))
        return;
    *value_of(&file->scan, quantity) = value;
    text_append(file->origins[quantity], ORIGIN_SIZE, "%s", origin);
}

void scan_read_quantity(struct scan_opening *opening, enum quantity quantity, const char *name,
                        const char *attribute, const char *usual_unit) {
    char *origin = opening->file->origins[quantity];
    double stored = 0;
    if (*origin || !scan_read_number(opening->handle, name, attribute, &stored))
        return;
    /* NeXus counts along the beam from the sample, so its source is at a negative distance. */
    stored = quantity == QUANTITY_SOURCE ? fabs(stored) : stored;
    if (stored <= 0)
        return;
    opening->stored[quantity] = stored;
    char *named = attribute ? NULL : scan_read_unit(opening->handle, name);
    const char *unit = named ? named : usual_unit;
    const double value = unit ? stored * size_of_unit(quantity, unit) : 0;
    text_append(origin, ORIGIN_SIZE, "%s%s%s", name, attribute ? "@" : "",
                attribute ? attribute : "");
    if (is_possible(quantity, value)) {
        *value_of(&opening->file->scan, quantity) = value;
        snprintf(opening->quantities[quantity], ORIGIN_SIZE, "%s", attribute ? "" : name);
        if (!named)
            text_append(origin, ORIGIN_SIZE, ", taken as %s", unit);
    } else {
        if (quantity == QUANTITY_PIXEL_SIZE)
            log_warning(opening->file->observer,
                        "the pixel size in %s (%g) has no clear unit, so values are per pixel; "
                        "--pixel-size UM gives them in 1/cm",
                        origin, stored);
        else
            log_info(opening->file->observer,
                     "%s (%g) counts as unknown, as its unit is unclear; %s gives it", origin,
                     stored, quantities[quantity].option);
        text_append(origin, ORIGIN_SIZE, " has no clear unit");
    }
    free(named);
}

/* As stored; 0 if it is no positive number. `microns` is the size of its unit; 0 if unclear. */
static double read_size(hid_t handle, const char *name, double *microns) {
    double stored = 0;
    if (!scan_read_number(handle, name, NULL, &stored) || stored <= 0)
        return 0;
    char *unit = scan_read_unit(handle, name);
    *microns = unit ? unit_in_microns(unit) : 0;
    free(unit);
    return stored;
}

/* Sizes in single precision, or in two units, differ by their rounding. */
static bool is_square(double aspect) {
    return fabs(aspect - 1) < 1e-4;
}

void scan_read_aspect(struct scan_opening *opening, const char *group, const char *width,
                      const char *height) {
    const struct h5_name name = name_in(group, height);
    double width_unit = 0;
    double height_unit = 0;
    const double across = read_size(opening->handle, name_in(group, width).text, &width_unit);
    const double down = read_size(opening->handle, name.text, &height_unit);
    if (opening->pixel_aspect > 0 || across == 0 || down == 0)
        return;
    /* Where only one names a unit, they share it. */
    const double units = width_unit > 0 && height_unit > 0 ? height_unit / width_unit : 1;
    if (is_square(down / across * units))
        return;
    opening->pixel_aspect = down / across * units;
    text_append(opening->file->aspect_origin, ORIGIN_SIZE, "%s", name.text);
}

status scan_choose_aspect(const struct scan_opening *opening) {
    struct scan_file *file = opening->file;
    double aspect = opening->pixel_aspect;
    if (scan_check_aspect(opening->request, &file->scan))
        return STATUS_BAD_INPUT;
    if (opening->request->pixel_aspect > 0) {
        aspect = opening->request->pixel_aspect;
        snprintf(file->aspect_origin, ORIGIN_SIZE, "--pixel-aspect");
    }
    /* Without a pixel size, no step needs the rows' size and the output has none. */
    if (aspect == 0 || is_square(aspect) || file->scan.pixel_size == 0)
        return STATUS_OK;
    if (aspect < 1.0 / SCAN_MOST_ASPECT || aspect > SCAN_MOST_ASPECT) {
        log_warning(opening->file->observer,
                    "%s: %s makes a pixel %g times as high as wide, which cannot be; it is taken "
                    "as square. --pixel-aspect overrides it",
                    file->path, file->aspect_origin, aspect);
        return STATUS_OK;
    }
    file->scan.row_size = file->scan.pixel_size * aspect;
    log_info(opening->file->observer, "a pixel is %g um wide and %g um high (%s)",
             file->scan.pixel_size, file->scan.row_size, file->aspect_origin);
    return STATUS_OK;
}

void scan_take_given_quantities(const struct scan_request *request, struct scan_file *file) {
    const double given[QUANTITY_COUNT] = {request->pixel_size, request->energy, request->distance,
                                          request->source_axis};
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        *value_of(&file->scan, (enum quantity)quantity) = given[quantity];
        if (given[quantity] > 0)
            text_append(file->origins[quantity], ORIGIN_SIZE, "%s", quantities[quantity].option);
    }
}
