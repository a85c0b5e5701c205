#include "run/batch/batch_search.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/scan/folder/folder_parts.h"
#include "io/scan/lab/lab_vendors.h"
#include "io/text/name_map.h"
#include "io/volume/record.h"
#include "io/volume/volume_format.h"
#include "io/volume/zarr/zarr_folder.h"
#include "run/batch/batch_folder.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_DEPTH = 64 };

struct search {
    const struct settings *settings;
    const struct batch_guard *guard;
    struct batch_scans *list;
    struct name_map described; /* from a first frame's real path to the scan that has it */
};

/* Where the search is. */
struct place_in_tree {
    int depth;
    bool is_taken;   /* the folder's frames are those of the scan above it */
    bool is_suspect; /* it lies in the folder of a scanner's description, or of its slices */
};

static bool is_output_name(const char *name) {
    return text_ends_with(name, "_rec.h5") || text_ends_with(name, "_rec.nxs") ||
           text_ends_with(name, "_sweep.h5") || text_ends_with(name, "_fsc.star");
}

static bool is_scan_name(const char *name) {
    const bool is_table = text_ends_with(name, ".star") ||
                          (text_ends_with(name, ".cs") && !strstr(name, "passthrough"));
    return (!volume_check_name(name) || is_table) && !is_output_name(name);
}

static status add_input(const struct search *search, const char *path) {
    return batch_scans_add(search->list,
                           (struct batch_scan){.input = strdup(path), .was_found = true});
}

/* An earlier output may have any name, but only an output has a record. */
static status add_file(const struct search *search, const char *path) {
    json_t *record = NULL;
    if (!volume_check_name(path) && !search->guard->probe_record(path))
        record_read(path, &record);
    if (!record)
        return add_input(search, path);
    json_decref(record);
    status_set_message("it is an output of recon_mpi, not a scan");
    return batch_scans_skip(search->list, path);
}

/* A vendor's program leaves copies of the description with each reconstruction. */
static status add_described(struct search *search, const char *description, const char *input,
                            bool is_suspect) {
    char *frame = lab_first_frame(description);
    const int64_t other = frame ? name_map_get(&search->described, frame) : -1;
    status result = STATUS_OK;
    if (other >= 0) {
        status_set_message("it describes the same frames as %s", search->list->scans[other].input);
        result = batch_scans_skip(search->list, description);
    } else if (frame || !is_suspect) {
        if (frame)
            result = name_map_set(&search->described, frame, search->list->count);
        if (!result)
            result = add_input(search, input);
    }
    free(frame);
    return result;
}

static status add_plain(struct search *search, const char *folder, struct place_in_tree place,
                        char **frames) {
    const struct folder_finding finding =
        batch_judge_folder(search->guard, &search->settings->scan, folder, place.is_suspect);
    *frames = finding.frames;
    if (finding.verdict == FOLDER_IS_SKIPPED)
        return batch_scans_skip(search->list, folder);
    return finding.verdict == FOLDER_IS_SCAN ? add_input(search, folder) : STATUS_OK;
}

/* Adds the scans whose frames are in files. `*frames` may get a folder below that holds them. */
static status add_frames(struct search *search, const char *folder, struct place_in_tree *place,
                         char **frames) {
    if (place->is_taken || text_ends_with(folder, ".partial") || folder_is_our_output(folder))
        return STATUS_OK;
    struct name_list descriptions = {0};
    status result = lab_list_descriptions(folder, &descriptions);
    for (int64_t i = 0; i < descriptions.count && !result; i++) {
        const char *path = descriptions.names[i];
        result =
            add_described(search, path, descriptions.count == 1 ? folder : path, place->is_suspect);
    }
    const bool is_plain = descriptions.count == 0 && !lab_holds_slices(folder);
    name_list_free(&descriptions);
    if (result || !is_plain) {
        place->is_suspect = true;
        return result;
    }
    return add_plain(search, folder, *place, frames);
}

static status add_folder(struct search *search, const char *folder, struct place_in_tree place);

/* Links to folders are not followed, as they may lead in a circle. */
static status add_item(struct search *search, const char *path, struct place_in_tree place) {
    const char *name = path_name(path);
    struct stat about;
    if (*name == '.' || strstr(name, ".parts-") || lstat(path, &about) != 0)
        return STATUS_OK;
    if (!S_ISDIR(about.st_mode))
        return is_scan_name(name) ? add_file(search, path) : STATUS_OK;
    if (zarr_is_store(path) || text_ends_with(name, ".zarr.partial"))
        return STATUS_OK;
    if (place.depth > MOST_DEPTH || path_same(path, search->settings->output.path))
        return STATUS_OK;
    return add_folder(search, path, place);
}

static status add_folder(struct search *search, const char *folder, struct place_in_tree place) {
    struct name_list names;
    char *frames = NULL;
    status result = folder_list(folder, &names);
    /* A folder below that cannot be read gets its row in the summary, like a file. */
    if (result == STATUS_BAD_INPUT && place.depth > 0)
        result = add_input(search, folder);
    else if (!result)
        result = add_frames(search, folder, &place, &frames);
    place.depth++;
    for (int64_t i = 0; i < names.count && !result; i++) {
        char *path = path_join(folder, names.names[i]);
        place.is_taken = frames && strcmp(path_name(frames), names.names[i]) == 0;
        result = path ? add_item(search, path, place) : fail_memory("a path");
        free(path);
    }
    free(frames);
    name_list_free(&names);
    return result;
}

status batch_search(const struct settings *settings, const struct batch_guard *guard,
                    const char *folder, struct batch_scans *list) {
    struct search search = {.settings = settings, .guard = guard, .list = list};
    char *bare = strndup(folder, (size_t)larger(1, path_bare_length(folder)));
    const status result =
        bare ? add_folder(&search, bare, (struct place_in_tree){0}) : fail_memory("a path");
    free(bare);
    name_map_free(&search.described);
    return result;
}
