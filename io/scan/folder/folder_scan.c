#include "io/scan/folder/folder_scan.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/folder/esrf_info.h"
#include "io/scan/folder/folder_calibration.h"
#include "io/scan/folder/folder_logs.h"
#include "io/scan/folder/folder_order.h"
#include "io/scan/folder/frame_names.h"
#include "io/scan/layouts/scan_layout.h"
#include "io/scan/scan_kind.h"
#include "io/scan/steps/scan_images.h"

#include <stdlib.h>

enum { MOST_NAMED_SERIES = 4 };

static const struct scan_layout layout = {
    .name = "frames in files",
    .flats_hint = "no files or folders near it are named flat, ref, white, ob or the like"};

static status check_request(const struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    const struct {
        const char *name, *value;
    } options[] = {{.name = "entry", .value = request->entry},
                   {.name = "data", .value = request->frames[ROLE_PROJECTION]},
                   {.name = "image-key", .value = request->image_key}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].value)
            return fail_input("--%s does not apply to %s, which is not an HDF5 file",
                              options[i].name, opening->file->path);
    return STATUS_OK;
}

/* The user's flats and darks may lie among the projections, under any name. */
static status list_taken(struct scan_opening *opening, struct name_list *taken) {
    status result = scan_list_given_images(opening);
    for (enum frame_role role = ROLE_FLAT; role < ROLE_COUNT; role++) {
        const struct name_list *names = &opening->files[role].files.names;
        for (int64_t i = 0; i < names->count && !result; i++)
            result = name_list_add(taken, names->names[i]);
    }
    name_list_sort_by_name(taken);
    return result;
}

static bool continues_series(const char *before, const char *path) {
    const size_t folder_length = (size_t)(path_name(path) - path);
    return strncmp(before, path, folder_length) == 0 && series_is_same(before, path);
}

/* As in "scan/flat_00.tif to flat_09.tif, scan/flat_end.tif". */
static void label_files(struct role_files *role) {
    const struct name_list *names = &role->files.names;
    int named = 0;
    for (int64_t first = 0, last = 0; first < names->count; first = ++last) {
        while (last + 1 < names->count &&
               continues_series(names->names[last], names->names[last + 1]))
            last++;
        if (named++ == MOST_NAMED_SERIES) {
            text_append(role->label, ORIGIN_SIZE, " and %lld more",
                        (long long)(names->count - first));
            return;
        }
        text_append(role->label, ORIGIN_SIZE, "%s%s", first > 0 ? ", " : "", names->names[first]);
        if (last > first)
            text_append(role->label, ORIGIN_SIZE, " to %s", path_name(names->names[last]));
    }
}

static void tell_of_calibration(const struct folder_parts *parts,
                                const struct scan_opening *opening, enum frame_role role) {
    struct observer *observer = opening->file->observer;
    const struct role_files *found = &opening->files[role];
    const struct name_meaning meaning =
        path_meaning_of(found->files.names.names[0], parts->own_name);
    if (meaning.role == role && meaning.other_words)
        log_warning(observer,
                    "taking %s for the %ss, though the name is not quite this scan's; --%ss names "
                    "others",
                    found->label, role_name(role), role_name(role));
    else
        log_info(observer, "%ss: %s; --%ss names others", role_name(role), found->label,
                 role_name(role));
}

static status find_calibration(const struct folder_parts *parts, struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    for (enum frame_role role = ROLE_FLAT; role < ROLE_COUNT; role++) {
        if (request->kind != INPUT_COUNTS || scan_request_gives(request, role))
            continue;
        struct role_files *found = &opening->files[role];
        const status result = folder_find_calibration(parts, role, found);
        if (result)
            return result;
        label_files(found);
        if (scan_has_files(opening, role))
            tell_of_calibration(parts, opening, role);
    }
    return STATUS_OK;
}

/* The folder above is the scan's own if the projections' is merely called proj, raw or the like. A
 * copy needs no angles, so a log outside its input is not to stand in its way. */
static bool has_logs_above(const struct folder_parts *parts, const struct scan_opening *opening) {
    if (path_same(parts->parent, opening->file->path))
        return true;
    const struct name_meaning meaning = path_meaning_of(parts->folder, "");
    return !opening->is_for_copy && meaning.says_projections && !meaning.other_words &&
           series_last_number(parts->folder) < 0;
}

static void warn_of_sinograms(const struct scan_opening *opening) {
    const char *first = opening->files[ROLE_PROJECTION].files.names.names[0];
    if (path_meaning_of(first, "").says_sinograms)
        log_warning(
            opening->file->observer,
            "%s is named as a sinogram, but is read as a projection; --axes y:theta:x reads "
            "sinograms, and --axes theta:y:x confirms projections",
            first);
}

static status open_folder(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    const char *input = opening->file->path;
    struct name_list taken = {0};
    struct folder_parts parts = {0};
    opening->layout = &layout;
    status result = check_request(opening);
    if (!result)
        result = list_taken(opening, &taken);
    if (!result)
        result = folder_parts_find(opening->file->observer, input, &taken, &parts);
    if (!result)
        result = folder_parts_list_above(&parts);
    if (!result)
        result = find_calibration(&parts, opening);
    if (!result)
        result = folder_order_projections(&parts, opening);
    const bool seeks_angles =
        !request->angles && !request->theta && !geometry_request_views(&request->geometry);
    if (!result && seeks_angles)
        result = folder_find_logs(&parts, has_logs_above(&parts, opening), opening);
    if (!result)
        result = esrf_info_apply(opening, seeks_angles && !*opening->angle_log);
    if (!result && !request->axes && !opening->is_for_copy)
        warn_of_sinograms(opening);
    label_files(&opening->files[ROLE_PROJECTION]);
    folder_parts_free(&parts);
    name_list_free(&taken);
    return result;
}

const struct scan_kind folder_scan_kind = {.recognises = frame_files_are_named,
                                           .open = open_folder};

char *folder_scan_name(const char *input) {
    size_t length = strlen(input);
    if (frame_files_is_pattern(input)) {
        length = strcspn(input, "*?[");
        while (length > 0 && strchr("_-. ", input[length - 1]))
            length--;
    }
    char *fixed = strndup(input, length);
    char *whole = fixed ? path_absolute(fixed) : NULL;
    char *name = whole ? strdup(path_name(whole)) : NULL;
    free(whole);
    free(fixed);
    return name;
}
