#include "io/scan/steps/scan_geometry.h"

#include "core/text.h"
#include "io/scan/geometry/geometry_check.h"
#include "io/scan/geometry/geometry_record.h"
#include "io/scan/geometry/nexus_alignment.h"
#include "io/scan/geometry/nexus_translations.h"
#include "io/scan/scan_quantities.h"
#include "io/scan/steps/scan_angles.h"
#include "io/scan/steps/scan_cone.h"

#include <stdio.h>

/* A direction is 1 long, or is scaled with the pixels. A source's place gives a plausible volume
 * too, whose size and values are off by the magnification. */
static void doubt_directions(struct observer *observer, const char *path, const struct view *view) {
    const double length = vector_length(view->source);
    if (length > fmax(2, 10 * vector_length(view->column_step)))
        log_warning(observer,
                    "the rays' direction in %s is %g long, as the place of a source would be; if "
                    "the beam is a cone, give the file with --cone-views",
                    path, length);
}

static status describe(struct scan_opening *opening, struct described_geometry *geometry) {
    const struct geometry_request *request = &opening->request->geometry;
    struct scan_file *file = opening->file;
    const struct scan whole = {.rows = file->scan.rows,
                               .columns = file->detector_columns,
                               .frames = {[ROLE_PROJECTION] = file->all_projections}};
    status result = described_geometry_read(request, &whole, geometry);
    if (!result)
        result = geometry_record_read(opening->handle, file->path, geometry);
    if (!result)
        result = geometry_check(geometry, opening->request);
    if (!result && request->parallel_views)
        doubt_directions(file->observer, request->parallel_views, geometry->views);
    return result;
}

static status apply(const struct described_geometry *geometry, struct scan_file *file) {
    const struct geometry_choice choice = {
        .projections = {.list = file->taken_at[ROLE_PROJECTION],
                        .count = file->frames[ROLE_PROJECTION].count},
        .columns = file->columns};
    file->is_reversed = geometry->terms.reverse;
    file->pitch = geometry->terms.pitch;
    return described_geometry_apply(geometry, &choice, &file->scan);
}

static status choose_views(struct scan_opening *opening,
                           const struct described_geometry *geometry) {
    struct scan_file *file = opening->file;
    const char *views = geometry_request_views(&geometry->terms);
    const bool is_cone = described_geometry_beam(geometry) == BEAM_CONE;
    if (is_cone && !opening->request->cone)
        return geometry_refuse_beside_views("--no-cone", views);
    if (is_cone)
        file->scan.distance = opening->request->distance;
    const status result = apply(geometry, file);
    if (result)
        return result;
    snprintf(file->list_origin, ORIGIN_SIZE, "%s", views);
    snprintf(file->angles_origin, ORIGIN_SIZE, "the views in %s", views);
    snprintf(file->aspect_origin, ORIGIN_SIZE, "the views");
    snprintf(file->origins[QUANTITY_PIXEL_SIZE], ORIGIN_SIZE, "the views, at the origin");
    if (is_cone)
        snprintf(file->origins[QUANTITY_DISTANCE], ORIGIN_SIZE, "%s, over the magnification",
                 opening->request->distance > 0 ? "--distance" : "the views");
    opening->knows.shifts = opening->knows.heights = true;
    opening->knows.tilts = opening->knows.central_row = true;
    return STATUS_OK;
}

/* Only where the axis lies along the columns is the height of a pixel of no account. */
static status check_aspect(const struct scan_opening *opening) {
    const struct scan_file *file = opening->file;
    const struct scan *scan = &file->scan;
    const bool is_tilted = scan->roll != 0 || scan->laminography != 0;
    if (!is_tilted || opening->pixel_aspect == 0 || scan->pixel_size > 0)
        return STATUS_OK;
    return fail_input("%s: %s makes a pixel %g times as high as wide, which a tilted axis must "
                      "account for; give its width with --pixel-size UM",
                      file->path, file->aspect_origin, opening->pixel_aspect);
}

/* Each time of a series has its own helix. */
static void center_each_time(const struct scan_file *file) {
    for (int64_t time = 0; time < file->times.stop; time++) {
        const struct range frames = scan_file_time(file, time);
        helix_center_heights(file->scan.heights + frames.start, range_length(frames));
    }
}

static status choose_orbit(struct scan_opening *opening, struct described_geometry *geometry) {
    struct geometry_request *terms = &geometry->terms;
    struct scan_file *file = opening->file;
    opening->knows.shifts = terms->shifts != NULL;
    opening->knows.heights = terms->given.pitch;
    opening->knows.tilts = terms->given.laminography || terms->given.roll;
    opening->knows.central_row = terms->given.central_row;
    if (geometry->shifts)
        snprintf(file->list_origin, ORIGIN_SIZE, "%s", terms->shifts);
    status result = scan_choose_angles(opening);
    if (!result)
        result = scan_choose_beam(opening);
    if (!result)
        result = scan_choose_aspect(opening);
    if (result)
        return result;
    if (*opening->detector)
        nexus_read_alignment(opening, terms);
    result = apply(geometry, file);
    if (!result && *opening->detector)
        result = nexus_apply_translations(opening);
    if (!result && file->scan.heights)
        center_each_time(file);
    return result ? result : check_aspect(opening);
}

status scan_choose_geometry(struct scan_opening *opening) {
    struct described_geometry geometry;
    status result = describe(opening, &geometry);
    if (!result && geometry.views)
        result = choose_views(opening, &geometry);
    else if (!result)
        result = choose_orbit(opening, &geometry);
    described_geometry_free(&geometry);
    return result;
}
