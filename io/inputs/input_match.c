#include "io/inputs/input_match.h"

#include "core/memory.h"
#include "io/file/input_watch.h"
#include "io/file/paths.h"
#include "io/frames/files/image.h"
#include "io/inputs/input_digest.h"
#include "io/text/name_map.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct identity {
    const char *path;
    bool is_known;  /* false for a file that is gone, or a record that has only its path */
    bool is_folder; /* its size and time change with any file in it, and so say nothing */
    int64_t bytes, seconds, nanoseconds;
    const char *sample; /* as a record has it; "" if it has none */
};

/* Each file once, with the main one first. */
struct identities {
    struct identity *files;
    int64_t count;
};

static struct identity identify_present(const char *path) {
    struct stat about = {0};
    const bool is_there = stat(path, &about) == 0;
    return (struct identity){.path = path,
                             .is_known = is_there,
                             .is_folder = S_ISDIR(about.st_mode),
                             .bytes = about.st_size,
                             .seconds = about.st_mtim.tv_sec,
                             .nanoseconds = about.st_mtim.tv_nsec,
                             .sample = ""};
}

static int64_t count_recorded(const json_t *recorded) {
    return 1 + (int64_t)json_array_size(json_object_get(recorded, "other_files"));
}

/* The main file has the index 0. */
static struct identity identify_recorded(const json_t *recorded, int64_t index) {
    const json_t *others = json_object_get(recorded, "other_files");
    const json_t *file = index == 0 ? recorded : json_array_get(others, (size_t)index - 1);
    return (struct identity){.path = json_text_at(file, "path"),
                             .is_known = json_object_get(file, "bytes") != NULL,
                             .is_folder = json_is_true(json_object_get(file, "is_folder")),
                             .bytes = json_integer_value(json_object_get(file, "bytes")),
                             .seconds = json_integer_value(json_object_get(file, "modified")),
                             .nanoseconds =
                                 json_integer_value(json_object_get(file, "nanoseconds")),
                             .sample = json_text_at(file, "sample")};
}

const char *inputs_recorded_path(const json_t *recorded) {
    return identify_recorded(recorded, 0).path;
}

bool inputs_is_sampled(const json_t *recorded) {
    return *identify_recorded(recorded, 0).sample != '\0';
}

/* A copy on another file system, or from tape, may have lost the last digits. */
static bool nanoseconds_agree(int64_t present, int64_t former) {
    for (int64_t step = 1; step <= 1000000000; step *= 10)
        if (present == former / step * step || former == present / step * step)
            return true;
    return false;
}

static enum likeness match(const struct identity *present, const struct identity *former) {
    if (!former->is_known)
        return FILE_IS_SAME;
    if (present->is_folder || former->is_folder)
        return present->is_folder == former->is_folder ? FILE_IS_COPY : FILE_DIFFERS;
    if (!present->is_known || present->bytes != former->bytes)
        return FILE_DIFFERS;
    if (*former->sample &&
        watch_present_sample(present->path) != strtoull(former->sample, NULL, 16))
        return FILE_DIFFERS;
    const bool has_its_time = present->seconds == former->seconds &&
                              nanoseconds_agree(present->nanoseconds, former->nanoseconds);
    return has_its_time ? FILE_IS_SAME : FILE_IS_COPY;
}

static bool is_unchanged(const struct identity *present, const struct identity *former) {
    return match(present, former) == FILE_IS_SAME || (present->is_folder && former->is_folder);
}

enum likeness inputs_match_main(const char *path, const json_t *recorded) {
    const struct identity present = identify_present(path);
    const struct identity former = identify_recorded(recorded, 0);
    return match(&present, &former);
}

enum likeness inputs_match_largest(const struct name_list *files, const json_t *recorded,
                                   bool *is_sampled) {
    struct identity largest = identify_recorded(recorded, 0);
    for (int64_t i = 1; i < count_recorded(recorded); i++)
        if (largest.is_folder || identify_recorded(recorded, i).bytes > largest.bytes)
            largest = identify_recorded(recorded, i);
    *is_sampled = *largest.sample != '\0';
    enum likeness best = FILE_DIFFERS;
    for (int64_t i = 0; i < files->count && best != FILE_IS_SAME; i++) {
        const struct identity present = identify_present(files->names[i]);
        const enum likeness likeness = match(&present, &largest);
        if (likeness > best)
            best = likeness;
    }
    return best;
}

static status fail_changed(const struct identity *present, const struct identity *former,
                           bool is_main) {
    const bool is_copy = *former->sample && match(present, former) == FILE_IS_COPY;
    return fail_input("%s has changed%s", is_main ? "the input" : present->path,
                      is_copy ? " (only its time is seen to differ, as after a plain copy)" : "");
}

/* A job lists a file again for each spelling of its path. */
static status add_once(struct identities *list, struct name_map *seen, const char *real_path,
                       struct identity file) {
    if (name_map_get(seen, real_path) >= 0)
        return STATUS_OK;
    list->files[list->count++] = file;
    return name_map_set(seen, real_path, 0);
}

static status list_present(const struct name_list *files, struct identities *list) {
    struct name_map seen = {0};
    list->files = memory_zeroed(files->count, sizeof *list->files);
    status result = list->files ? STATUS_OK : fail_memory("the list of inputs");
    for (int64_t i = 0; i < files->count && !result; i++) {
        const char *path = files->names[i];
        char *real = realpath(path, NULL);
        /* Names that differ only in bytes that are not UTF-8 are alike in a record. */
        json_t *text = json_from_text(real ? real : path);
        result = add_once(list, &seen, json_string_value(text), identify_present(path));
        json_decref(text);
        free(real);
    }
    name_map_free(&seen);
    return result;
}

static status list_recorded(const json_t *recorded, struct identities *list) {
    struct name_map seen = {0};
    list->files = memory_zeroed(count_recorded(recorded), sizeof *list->files);
    status result = list->files ? STATUS_OK : fail_memory("the list of inputs");
    for (int64_t i = 0; i < count_recorded(recorded) && !result; i++) {
        const struct identity file = identify_recorded(recorded, i);
        result = add_once(list, &seen, file.path, file);
    }
    name_map_free(&seen);
    return result;
}

static status compare_in_order(const struct identities *present, const struct identities *former) {
    if (present->count != former->count)
        return fail_input("the number of files to read has changed from %lld to %lld",
                          (long long)former->count, (long long)present->count);
    for (int64_t i = 1; i < former->count; i++)
        if (match(&present->files[i], &former->files[i]) != FILE_IS_SAME)
            return fail_changed(&present->files[i], &former->files[i], false);
    return STATUS_OK;
}

/* Looks from `*index` on, and round, as the next file is most often the one; leaves it there. */
static status find_file(const struct identities *present, const struct identity *former,
                        int64_t *index) {
    const struct identity *namesake = NULL;
    for (int64_t tries = 0; tries < present->count; tries++) {
        *index = (*index + 1) % present->count;
        const struct identity *file = &present->files[*index];
        if (match(file, former) == FILE_IS_SAME)
            return STATUS_OK;
        if (!namesake && strcmp(path_name(file->path), path_name(former->path)) == 0)
            namesake = file;
    }
    if (namesake)
        return fail_changed(namesake, former, false);
    return fail_input("the files to read have changed, and %s is not among them", former->path);
}

static status compare_in_any_order(const struct identities *present,
                                   const struct identities *former) {
    status result = STATUS_OK;
    for (int64_t i = 1, index = 0; i < former->count && !result; i++)
        result = find_file(present, &former->files[i], &index);
    return result;
}

static status compare_lists(const struct identities *present, const struct identities *former,
                            bool lists_the_same) {
    if (!is_unchanged(present->files, former->files))
        return fail_changed(present->files, former->files, true);
    return lists_the_same ? compare_in_order(present, former)
                          : compare_in_any_order(present, former);
}

status inputs_compare(const struct name_list *files, const json_t *recorded, bool is_own_version) {
    assert(files->count > 0);
    struct identities present = {0};
    struct identities former = {0};
    const json_t *digest = json_object_get(recorded, "digest");
    status result = digest ? input_digest_compare(files, digest) : STATUS_OK;
    if (!result)
        result = list_present(files, &present);
    if (!result)
        result = list_recorded(recorded, &former);
    if (!result)
        result = compare_lists(&present, &former, is_own_version && !digest);
    free(present.files);
    free(former.files);
    return result;
}

status inputs_compare_remains(const char *path, const json_t *recorded) {
    for (int64_t i = 0; i < count_recorded(recorded); i++) {
        const struct identity former = identify_recorded(recorded, i);
        const struct identity present = identify_present(i == 0 ? path : former.path);
        if (present.is_known && !is_unchanged(&present, &former))
            return fail_changed(&present, &former, i == 0);
    }
    return STATUS_OK;
}

bool inputs_have_frames_left(const json_t *recorded) {
    for (int64_t i = 1; i < count_recorded(recorded); i++) {
        const char *path = identify_recorded(recorded, i).path;
        if (image_format_of(path) && identify_present(path).is_known)
            return true;
    }
    return false;
}
