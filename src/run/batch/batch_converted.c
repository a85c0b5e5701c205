#include "run/batch/batch_converted.h"

#include "core/memory.h"
#include "io/file/paths.h"
#include "io/scan/lab/lab_vendors.h"
#include "io/volume/volume_format.h"
#include "run/batch/batch_glance.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What is known of one scan of the list. Paths are absolute. */
struct candidate {
    char *folder, *parent; /* that holds its frames or its file, and the one above */
    bool is_frames, is_hdf5;
    bool was_opened;
    struct scan_glance glance; /* its likeness is 0 if it cannot be opened */
};

static status describe(const struct batch_scan *scan, struct candidate *candidate) {
    if (!scan->was_found)
        return STATUS_OK;
    const bool is_folder = path_is_folder(scan->input);
    candidate->is_frames = batch_input_has_frames(scan->input);
    candidate->is_hdf5 = !is_folder && !volume_check_name(scan->input);
    char *whole = path_absolute(scan->input);
    if (whole)
        candidate->folder = is_folder ? strdup(whole) : path_folder(whole);
    candidate->parent = candidate->folder ? path_folder(candidate->folder) : NULL;
    free(whole);
    return candidate->parent ? STATUS_OK : fail_memory("a path");
}

/* In the frames' folder, or beside it under a name such as scan.h5 or scan_converted.h5. */
static bool may_be_copy(const struct candidate *frames, const struct candidate *file,
                        const char *name) {
    if (!file->is_hdf5)
        return false;
    if (strcmp(file->folder, frames->folder) == 0)
        return true;
    if (strcmp(file->folder, frames->parent) != 0)
        return false;
    const char *own = path_name(frames->folder);
    const size_t length = strlen(own);
    return strncmp(name, own, length) == 0 && !isalnum((unsigned char)name[length]);
}

static uint64_t likeness_of(const struct batch_guard *guard, const char *input,
                            struct candidate *candidate) {
    if (!candidate->was_opened)
        batch_glance_safely(guard, input, &candidate->glance);
    candidate->was_opened = true;
    return candidate->glance.likeness;
}

/* −1 if the scan has none. */
static int64_t find_copy(const struct batch_guard *guard, const struct batch_scans *list,
                         struct candidate *candidates, int64_t index) {
    for (int64_t i = 0; i < list->count; i++) {
        const char *file = list->scans[i].input;
        if (!file || !may_be_copy(&candidates[index], &candidates[i], path_name(file)))
            continue;
        const uint64_t likeness = likeness_of(guard, file, &candidates[i]);
        if (likeness == 0 ||
            likeness != likeness_of(guard, list->scans[index].input, &candidates[index]))
            continue;
        /* A copy may have the closing frame that a description leaves out. */
        const int64_t more =
            candidates[i].glance.projections - candidates[index].glance.projections;
        if (more == 0 || more == 1)
            return i;
    }
    return -1;
}

/* A copy holds what the user said when converting, but not a scanner's description. */
static status skip_one(struct batch_scans *list, struct batch_scan *frames, struct batch_scan *copy,
                       bool copy_has_angles) {
    const bool frames_say_more = !copy_has_angles || lab_is_scan(frames->input);
    const bool keeps_frames =
        access(copy->output, F_OK) != 0 && (frames_say_more || access(frames->output, F_OK) == 0);
    struct batch_scan *skipped = keeps_frames ? copy : frames;
    if (keeps_frames)
        status_set_message("it is a converted copy of %s, which is done instead", frames->input);
    else
        status_set_message("its converted copy %s is done instead", copy->input);
    const status result = batch_scans_skip(list, skipped->input);
    batch_scan_free(skipped);
    return result;
}

status batch_skip_converted(const struct batch_guard *guard, struct batch_scans *list) {
    struct candidate *candidates = memory_zeroed(list->count, sizeof *candidates);
    if (!candidates)
        return fail_memory("the list of scans");
    status result = STATUS_OK;
    for (int64_t i = 0; i < list->count && !result; i++)
        result = describe(&list->scans[i], &candidates[i]);
    for (int64_t i = 0; i < list->count && !result; i++) {
        const int64_t copy = candidates[i].is_frames ? find_copy(guard, list, candidates, i) : -1;
        if (copy >= 0)
            result = skip_one(list, &list->scans[i], &list->scans[copy],
                              candidates[copy].glance.has_angles);
    }
    for (int64_t i = 0; i < list->count; i++) {
        free(candidates[i].folder);
        free(candidates[i].parent);
    }
    free(candidates);
    batch_scans_close_gaps(list);
    return result;
}
