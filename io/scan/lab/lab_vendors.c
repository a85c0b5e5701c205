#include "io/scan/lab/lab_vendors.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"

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
static bool describes_scan(const struct vendor *vendor, const char *path) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > MEBIBYTE)
        return false;
    if (!vendor->describes_scan)
        return true;
    struct description description;
    const bool describes =
        !description_read(path, &description) && vendor->describes_scan(&description);
    description_free(&description);
    return describes;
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

status lab_list_descriptions(const char *folder, struct name_list *paths) {
    struct name_list names;
    status result = folder_list(folder, &names);
    for (int64_t i = 0; i < names.count && !result; i++) {
        const struct vendor *vendor = lab_vendor_of(names.names[i]);
        if (!vendor || *names.names[i] == '.')
            continue;
        char *path = path_join(folder, names.names[i]);
        if (!path)
            result = fail_memory("a path");
        else if (describes_scan(vendor, path) && !has_parts(path))
            result = name_list_add(paths, path);
        free(path);
    }
    name_list_free(&names);
    return result;
}
