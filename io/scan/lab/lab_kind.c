#include "io/scan/lab/lab_kind.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/lab/lab_angles.h"
#include "io/scan/lab/lab_frames.h"
#include "io/scan/lab/lab_geometry.h"
#include "io/scan/lab/lab_vendors.h"
#include "io/scan/layouts/scan_layout.h"
#include "io/text/units.h"

#include <stdlib.h>
#include <unistd.h>

static const struct scan_layout layout = {.flats_hint = "and its description has no white level"};

/* Leaves one path in the list, unless it fails. */
static status choose_description(const char *path, struct name_list *descriptions) {
    if (!path_is_folder(path))
        return name_list_add(descriptions, path);
    const status result = lab_list_descriptions(path, descriptions);
    if (result || descriptions->count == 1)
        return result;
    char names[ORIGIN_SIZE] = "";
    for (int64_t i = 0; i < descriptions->count; i++)
        text_append(names, sizeof names, "%s%s", i > 0 ? ", " : "",
                    path_name(descriptions->names[i]));
    return fail_input("%s holds %lld descriptions of scans (%s); give the path of one", path,
                      (long long)descriptions->count, names);
}

static status check_options(const struct scan_request *request, const char *path) {
    const struct {
        const char *name, *value;
    } options[] = {{.name = "--entry", .value = request->entry},
                   {.name = "--data", .value = request->frames[ROLE_PROJECTION]},
                   {.name = "--image-key", .value = request->image_key},
                   {.name = "--axes", .value = request->axes}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].value)
            return fail_input("%s does not apply to %s, which names its own frames",
                              options[i].name, path);
    return STATUS_OK;
}

/* The later steps compare the other frames with the first. */
static status check_first_frame(const struct scan_opening *opening, const char *description,
                                const struct lab_scan *scan) {
    const char *path = opening->files[ROLE_PROJECTION].files.names.names[0];
    struct frame_files first = {0};
    status result = name_list_add(&first.names, path);
    if (!result)
        result = frame_files_describe(&first, !opening->request->has_flip);
    if (!result) {
        const int64_t *shape = first.images[0].list[0].layout.shape;
        const int64_t rows = scan->rows > 0 ? scan->rows : shape[1];
        const int64_t columns = scan->columns > 0 ? scan->columns : shape[2];
        if (rows != shape[1] || columns != shape[2])
            result = fail_input("%s describes frames of %lld rows and %lld columns, but %s has "
                                "%lld and %lld",
                                description, (long long)rows, (long long)columns, path,
                                (long long)shape[1], (long long)shape[2]);
    }
    frame_files_free(&first);
    return result;
}

/* Newly allocated; NULL if there is none. It is named after the description, or the frames. */
static char *find_angle_list(const char *description, const struct lab_scan *scan,
                             const char *frames_stem) {
    char *own_stem = path_stem(description);
    const char *const stems[] = {own_stem ? own_stem : frames_stem, frames_stem};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(scan->angle_endings) && scan->angle_endings[i]; i++) {
        for (size_t k = 0; k < COUNT_OF(stems) && !found; k++) {
            char *path = text_format("%s%s", stems[k], scan->angle_endings[i]);
            if (path && access(path, F_OK) == 0 && !path_is_special(path))
                found = path;
            else
                free(path);
        }
    }
    free(own_stem);
    return found;
}

/* `list` is NULL if the angles are to follow the description's plan. */
static status take_angles(struct scan_opening *opening, const char *description,
                          const struct lab_scan *scan, const char *list) {
    struct scan_file *file = opening->file;
    const int64_t count = opening->files[ROLE_PROJECTION].files.names.count;
    double *angles = memory_zeroed(count, sizeof *angles);
    if (!angles)
        return fail_memory("the angles");
    file->scan.angles = angles;
    opening->angle_count = count;
    for (int64_t i = 0; i < count; i++)
        angles[i] = scan->first_angle + scan->angle_step * (double)i;
    status result = list ? lab_angles_read(file->observer, list, scan, count, angles) : STATUS_OK;
    if (!result && list)
        result = name_list_add(&file->other_files, list);
    for (int64_t i = 0; i < count; i++)
        angles[i] *= DEGREE;
    text_append(file->angles_origin, ORIGIN_SIZE, "%s", path_name(list ? list : description));
    return result;
}

static status take_frames(struct scan_opening *opening, const char *description,
                          const struct lab_scan *scan) {
    const struct scan_request *request = opening->request;
    struct role_files *projections = &opening->files[ROLE_PROJECTION];
    char *stem = NULL;
    status result = lab_frames_find(opening->file->observer, description, &scan->frames,
                                    &projections->files.names, &stem);
    if (!result) {
        text_append(projections->label, ORIGIN_SIZE, "%s%s*.tif", stem, scan->frames.separator);
        result = check_first_frame(opening, description, scan);
    }
    const bool gives_angles =
        request->angles || request->theta || geometry_request_views(&request->geometry);
    char *list = result || gives_angles ? NULL : find_angle_list(description, scan, stem);
    if (!result)
        result = take_angles(opening, description, scan, list);
    free(list);
    free(stem);
    return result;
}

static status open_description(struct scan_opening *opening, const char *path) {
    const struct vendor *vendor = lab_vendor_of(path);
    struct description description;
    const struct lab_reading reading = {.observer = opening->file->observer,
                                        .request = opening->request,
                                        .description = &description};
    struct lab_scan scan = {0};
    opening->layout = &layout;
    opening->file->layout = vendor->name;
    status result = description_read(path, &description);
    if (!result)
        result = vendor_read(vendor, &reading, &scan);
    if (!result)
        result = name_list_add(&opening->file->other_files, path);
    if (!result)
        result = take_frames(opening, path, &scan);
    if (!result)
        result = lab_geometry_apply(path, &scan, opening);
    opening->levels[ROLE_FLAT] = scan.white_level;
    opening->file->vendor_hardening = scan.hardening;
    description_free(&description);
    return result;
}

static status open_lab_scan(struct scan_opening *opening) {
    struct name_list descriptions = {0};
    status result = choose_description(opening->file->path, &descriptions);
    if (!result)
        result = check_options(opening->request, descriptions.names[0]);
    if (!result)
        result = open_description(opening, descriptions.names[0]);
    name_list_free(&descriptions);
    return result;
}

const struct scan_kind lab_scan_kind = {.recognises = lab_is_scan, .open = open_lab_scan};
