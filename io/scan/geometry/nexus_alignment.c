#include "io/scan/geometry/nexus_alignment.h"

#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/geometry/stage.h"
#include "io/scan/layouts/nexus_fields.h"
#include "io/scan/scan_items.h"
#include "io/scan/steps/frame_record.h"

#include <stdlib.h>

/* In degrees. Stages are tilted by less to align their axis. */
static const double least_tilt = 0.5;
/* In degrees or in radians: a rotation that travels less stands still. */
static const double least_turning = 0.5;
/* A direction with this cosine is along an axis. */
static const double along_axis = 0.9999;

/* The sample's transformations. Each may stand on another, which its `depends_on` names. */
struct stages {
    const struct scan_opening *opening;
    struct h5_name group;
    struct name_list members;
    struct nexus_axes axes;
};

static bool is_rotation(hid_t handle, const char *name) {
    char *type = h5_read_text(handle, name, "transformation_type");
    const bool is = type && strcasecmp(type, "rotation") == 0;
    free(type);
    return is;
}

static bool turns(const struct scan_opening *opening, const char *name) {
    return is_rotation(opening->handle, name) &&
           frame_record_travel(opening, name) >= least_turning;
}

static bool stands_on(const struct stages *stages, struct h5_name name, const char *lower) {
    for (int64_t i = 0; i < stages->members.count; i++) {
        char *next = h5_read_text(stages->opening->handle, name.text, "depends_on");
        if (!next)
            return false;
        name = *next == '/' ? name_in("/", next + 1) : name_in(name_above(name.text).text, next);
        free(next);
        if (strcmp(name.text, lower) == 0)
            return true;
    }
    return false;
}

enum place_of_tilt { TILT_APART, TILT_UNDER_ROTATION, TILT_ON_ROTATION };

static enum place_of_tilt place_of(const struct stages *stages, struct h5_name tilt) {
    for (int64_t i = 0; i < stages->members.count; i++) {
        const struct h5_name other = name_in(stages->group.text, stages->members.names[i]);
        if (!turns(stages->opening, other.text))
            continue;
        if (stands_on(stages, tilt, other.text))
            return TILT_ON_ROTATION;
        if (stands_on(stages, other, tilt.text))
            return TILT_UNDER_ROTATION;
    }
    return TILT_APART;
}

/* Between the transformation's vector and that axis; 0 if it has none. */
static double cosine_to(const struct stages *stages, const char *name, int axis) {
    double vector[3];
    if (!h5_read_attribute(stages->opening->handle, name, "vector", 3, vector))
        return 0;
    return vector[axis] / fmax(hypot(hypot(vector[0], vector[1]), vector[2]), 1e-30);
}

static void take_tilt(const struct scan_file *file, const char *name, const char *option,
                      double degrees, double *term) {
    *term = degrees;
    log_warning(file->observer,
                "%s: %s tilts the axis of rotation, and is applied as %s %g. That takes the "
                "columns to run along NeXus's x axis; if they run against it, give %s %g",
                file->path, name, option, degrees, option, -degrees);
}

/* The slices count downwards, so leaning the axis's top along the beam is a negative laminography
 * angle, and leaning it towards lesser columns a positive roll. */
static bool tilts_axis(const struct stages *stages, const char *name, double degrees,
                       struct geometry_request *terms) {
    const struct scan_file *file = stages->opening->file;
    const double across = cosine_to(stages, name, stages->axes.across);
    const double beam = cosine_to(stages, name, stages->axes.beam);
    if (fabs(across) > along_axis && fabs(degrees) <= SCAN_MOST_LAMINOGRAPHY &&
        terms->laminography == 0) {
        take_tilt(file, name, "--laminography", -degrees * round(across), &terms->laminography);
        return true;
    }
    if (fabs(beam) > along_axis && fabs(degrees) <= SCAN_MOST_ROLL && terms->roll == 0) {
        take_tilt(file, name, "--roll", degrees * round(beam), &terms->roll);
        return true;
    }
    return false;
}

/* A tilt on top of the rotation stage only tilts the sample, and a turn about the upright axis only
 * turns the slices. */
static void read_tilt(const struct stages *stages, struct h5_name name,
                      struct geometry_request *terms) {
    const struct scan_opening *opening = stages->opening;
    double degrees = 0;
    if (!is_rotation(opening->handle, name.text) || turns(opening, name.text) ||
        !scan_read_degrees(opening->handle, name.text, &degrees))
        return;
    if (fabs(remainder(degrees, 180)) <= least_tilt ||
        fabs(cosine_to(stages, name.text, stages->axes.up)) > along_axis)
        return;
    const enum place_of_tilt place = place_of(stages, name);
    if (place == TILT_ON_ROTATION ||
        (place == TILT_UNDER_ROTATION && tilts_axis(stages, name.text, degrees, terms)))
        return;
    log_warning(opening->file->observer,
                "%s: %s tilts the sample by %g degrees, which is not applied; if it tilts the axis "
                "of rotation, the slices are wrong without --laminography DEG or --roll DEG",
                opening->file->path, name.text, degrees);
}

static void read_tilts(const struct scan_opening *opening, struct geometry_request *terms) {
    const struct h5_name entry = name_above(name_above(opening->detector).text);
    struct stages stages = {.opening = opening,
                            .group = name_in(entry.text, "sample/transformations"),
                            .axes = nexus_axes_of(opening->handle, entry.text)};
    h5_list(opening->handle, stages.group.text, &stages.members);
    for (int64_t i = 0; i < stages.members.count; i++)
        read_tilt(&stages, name_in(stages.group.text, stages.members.names[i]), terms);
    name_list_free(&stages.members);
}

/* NeXus counts from the corner of the frames as they are stored. A 0 was never filled in. */
static void read_beam_center(const struct scan_opening *opening, struct geometry_request *terms) {
    const struct scan_file *file = opening->file;
    const struct scan *scan = &file->scan;
    const struct h5_name name = name_in(opening->detector, "beam_center_y");
    const double rows = (double)scan->rows;
    double edge = 0;
    if (!scan_read_number(opening->handle, name.text, NULL, &edge))
        return;
    if (stage_unit(opening, name.text) > 0)
        edge *= stage_unit(opening, name.text) / (scan->pixel_size * scan_pixel_aspect(scan));
    if (fabs(edge - rows / 2) <= 1)
        return;
    if (edge <= 0 || edge >= rows) {
        log_warning(file->observer,
                    "%s: %s puts the cone's central ray at row %g, which is not applied; it is "
                    "taken to meet the middle row, unless --central-row gives another",
                    file->path, name.text, edge);
        return;
    }
    terms->central_row = (file->flip & FLIP_ROWS ? rows - edge : edge) - 0.5;
    terms->given.central_row = true;
    log_info(file->observer, "%s puts the central plane at row %g; --central-row overrides it",
             name.text, terms->central_row);
}

void nexus_read_alignment(const struct scan_opening *opening, struct geometry_request *terms) {
    if (!opening->knows.tilts)
        read_tilts(opening, terms);
    if (!opening->knows.central_row && scan_is_cone(&opening->file->scan))
        read_beam_center(opening, terms);
}
