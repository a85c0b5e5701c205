#include "io/scan/folder/folder_listing.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/files/image.h"
#include "io/volume/record.h"
#include "io/volume/zarr/zarr_folder.h"

#include <stdlib.h>
#include <unistd.h>

bool folder_is_our_output(const char *path) {
    json_t *inside = NULL;
    if (zarr_is_store(path) && !record_read(path, &inside)) {
        json_decref(inside);
        return true;
    }
    char *record = record_path(path);
    json_t *beside = record && access(record, F_OK) == 0 ? json_from_file(record) : NULL;
    const bool is_ours =
        json_object_get(beside, "resolved") && json_object_get(beside, "checksums");
    json_decref(beside);
    free(record);
    return is_ours;
}

static bool is_text_name(const char *name) {
    static const char *const endings[] = {".txt", ".csv", ".tsv", ".log",
                                          ".dat", ".ang", ".tlt", ".rawtlt"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(name, endings[i]))
            return true;
    return false;
}

/* NULL if it belongs in none. */
static struct name_list *list_for(const char *path, struct folder_listing *listing) {
    if (*path_name(path) == '.')
        return NULL;
    if (image_format_of(path))
        return &listing->frames;
    if (is_text_name(path))
        return &listing->texts;
    return path_is_folder(path) ? &listing->folders : NULL;
}

status folder_listing_read(const char *folder, struct folder_listing *listing) {
    *listing = (struct folder_listing){0};
    struct name_list names;
    status result = folder_list(folder, &names);
    bool has_records = false;
    for (int64_t i = 0; i < names.count; i++)
        has_records |= text_ends_with(names.names[i], ".json");
    for (int64_t i = 0; i < names.count && !result; i++) {
        char *path = path_join(folder, names.names[i]);
        struct name_list *list = path ? list_for(path, listing) : NULL;
        if (!path)
            result = fail_memory("a path");
        else if (list && !(has_records && folder_is_our_output(path)))
            result = name_list_add(list, path);
        free(path);
    }
    name_list_free(&names);
    return result;
}

void folder_listing_free(struct folder_listing *listing) {
    name_list_free(&listing->frames);
    name_list_free(&listing->folders);
    name_list_free(&listing->texts);
}
