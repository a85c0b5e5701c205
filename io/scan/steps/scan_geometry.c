#include "io/scan/steps/scan_geometry.h"

#include "core/memory.h"
#include "io/text/units.h"
#include "io/text/view_list.h"

#include <stdlib.h>

static status check_length(const struct scan_file *file, const char *path, int64_t count) {
    if (count == file->all_projections)
        return STATUS_OK;
    return fail_input("%s has %lld projections, but %s has %lld lines", file->path,
                      (long long)file->all_projections, path, (long long)count);
}

static void pick_views(struct scan_file *file) {
    struct scan *scan = &file->scan;
    const double moved =
        (double)(file->columns.start + file->columns.stop - file->detector_columns) / 2;
    for (int64_t i = 0; i < file->frames[ROLE_PROJECTION].count; i++) {
        struct view view = scan->views[file->taken_at[ROLE_PROJECTION][i]];
        view.middle = vector_moved(view.middle, view.column_step, moved);
        scan->views[i] = view;
        const struct vector rays =
            vector_scaled(view.source, scan->beam_of_views == BEAM_CONE ? -1 : 1);
        const double before = i > 0 ? scan->angles[i - 1] : 0;
        scan->angles[i] = before + remainder(atan2(-rays.x, rays.y) - before, 2 * PI);
    }
    scan->pixel_size = 1e3 * view_pixel_at_origin(scan->views, scan->beam_of_views);
    scan->source_axis = 0;
}

status scan_choose_views(struct scan_opening *opening) {
    const struct geometry_request *request = &opening->request->geometry;
    struct scan_file *file = opening->file;
    struct scan *scan = &file->scan;
    const char *path = geometry_request_views(request);
    scan->beam_of_views = request->cone_views ? BEAM_CONE : BEAM_PARALLEL;
    free(scan->angles);
    scan->angles = memory_zeroed(file->frames[ROLE_PROJECTION].count, sizeof *scan->angles);
    if (!scan->angles)
        return fail_memory("the angles");
    int64_t count = 0;
    status result = view_list_read(path, &scan->views, &count);
    if (!result)
        result = check_length(file, path, count);
    if (!result)
        pick_views(file);
    return result;
}

static status choose_shifts(struct scan_file *file, const char *path) {
    int64_t count = 0;
    status result = shift_list_read(path, &file->scan.shifts, &count);
    if (!result)
        result = check_length(file, path, count);
    for (int64_t i = 0; i < file->frames[ROLE_PROJECTION].count && !result; i++)
        file->scan.shifts[i] = file->scan.shifts[file->taken_at[ROLE_PROJECTION][i]];
    return result;
}

static status follow_pitch(struct scan *scan, int64_t count, double pitch) {
    if (scan->pixel_size == 0)
        return fail_input("--pitch is in mm, so it needs the pixel size: --pixel-size UM");
    scan->heights = memory_zeroed(count, sizeof *scan->heights);
    if (!scan->heights)
        return fail_memory("the helix");
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, scan->angles[i]);
        greatest = fmax(greatest, scan->angles[i]);
    }
    for (int64_t i = 0; i < count; i++)
        scan->heights[i] = pitch * (scan->angles[i] - (least + greatest) / 2) / (2 * PI);
    return STATUS_OK;
}

status scan_choose_orbit(struct scan_opening *opening) {
    const struct geometry_request *request = &opening->request->geometry;
    struct scan_file *file = opening->file;
    struct scan *scan = &file->scan;
    const int64_t count = file->frames[ROLE_PROJECTION].count;
    scan->roll = request->roll * DEGREE;
    scan->laminography = request->laminography * DEGREE;
    if (request->given.central_row)
        scan->central_row_offset = request->central_row - (double)(scan->rows - 1) / 2;
    status result = request->shifts ? choose_shifts(file, request->shifts) : STATUS_OK;
    if (!result && request->pitch != 0)
        result = follow_pitch(scan, count, request->pitch);
    for (int64_t i = 0; i < count && request->reverse; i++)
        scan->angles[i] = -scan->angles[i];
    return result;
}
