#include "io/scan/lab/lab_vendors.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/scan/lab/lab_frames.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct vendor *const vendors[] = {&nikon_vendor, &nikon_helix_vendor, &skyscan_vendor,
                                               &waygate_vendor};

const struct vendor *lab_vendor_of(const char *path) {
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (text_ends_with(path, vendors[i]->ending))
            return vendors[i];
    return NULL;
}

/* Other programs' logs can be huge, and are not read. */
static bool is_small_file(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= MEBIBYTE;
}

static bool passes(bool (*test)(const struct description *), const char *path) {
    struct description description;
    const bool has_passed = !description_read(path, &description) && test(&description);
    description_free(&description);
    return has_passed;
}

/* Beside NAME.log, SkyScan may leave NAME~00.log and so on, for the parts of connected scans. */
static bool has_parts(const char *path) {
    char *stem = path_stem(path);
    char *part = stem ? text_format("%s~00%s", stem, path + strlen(stem)) : NULL;
    const bool has = part && access(part, F_OK) == 0;
    free(part);
    free(stem);
    return has;
}

static bool describes_scan(const struct vendor *vendor, const char *path) {
    return (!vendor->describes_scan || passes(vendor->describes_scan, path)) && !has_parts(path);
}

static bool describes_slices(const struct vendor *vendor, const char *path) {
    return vendor->describes_slices && passes(vendor->describes_slices, path);
}

static status list_files(const char *folder, bool (*is_wanted)(const struct vendor *, const char *),
                         struct name_list *paths) {
    struct name_list names;
    status result = folder_list(folder, &names);
    for (int64_t i = 0; i < names.count && !result; i++) {
        const struct vendor *vendor = lab_vendor_of(names.names[i]);
        if (!vendor || *names.names[i] == '.')
            continue;
        char *path = path_join(folder, names.names[i]);
        if (!path)
            result = fail_memory("a path");
        else if (is_small_file(path) && is_wanted(vendor, path))
            result = name_list_add(paths, path);
        free(path);
    }
    name_list_free(&names);
    return result;
}

status lab_list_descriptions(const char *folder, struct name_list *paths) {
    return list_files(folder, describes_scan, paths);
}

bool lab_is_scan(const char *path) {
    if (!path_is_folder(path))
        return lab_vendor_of(path) && !path_is_special(path);
    struct name_list descriptions = {0};
    const bool has_one = !lab_list_descriptions(path, &descriptions) && descriptions.count > 0;
    name_list_free(&descriptions);
    return has_one;
}

bool lab_holds_slices(const char *folder) {
    struct name_list logs = {0};
    const bool holds = !list_files(folder, describes_slices, &logs) && logs.count > 0;
    name_list_free(&logs);
    return holds;
}

char *lab_first_frame(const char *path) {
    struct observer unheard = {0};
    struct description description;
    const struct scan_request request = {0};
    const struct lab_reading reading = {
        .observer = &unheard, .request = &request, .description = &description};
    struct lab_scan scan = {0};
    struct name_list frames = {0};
    char *stem = NULL;
    if (!description_read(path, &description) && !vendor_read(lab_vendor_of(path), &reading, &scan))
        lab_frames_find(&unheard, path, &scan.frames, &frames, &stem);
    char *first = frames.count > 0 ? realpath(frames.names[0], NULL) : NULL;
    free(stem);
    name_list_free(&frames);
    description_free(&description);
    return first;
}
