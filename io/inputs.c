#include "io/inputs.h"

#include "core/checksum.h"
#include "io/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAIN_SAMPLES = 8, SAMPLE_BYTES = 1024 };

status inputs_add(struct name_list *inputs, const char *path) {
    const bool is_new =
        path && (inputs->count == 0 || (strcmp(path, inputs->names[0]) != 0 &&
                                        strcmp(path, inputs->names[inputs->count - 1]) != 0));
    return is_new && access(path, F_OK) == 0 ? name_list_add(inputs, path) : STATUS_OK;
}

bool inputs_hold(const struct name_list *inputs, const char *path) {
    const int64_t count = access(path, F_OK) == 0 ? inputs->count : 0;
    bool holds = false;
    for (int64_t i = 0; i < count && !holds; i++)
        holds = path_same(inputs->names[i], path);
    return holds;
}

uint64_t inputs_sample(uint64_t hash, const char *path, int64_t file_bytes, int64_t samples) {
    for (int64_t i = 0; i < samples; i++) {
        char sample[SAMPLE_BYTES] = {0};
        file_read_part(path, sample, sizeof sample,
                       file_bytes / samples * i + file_bytes / samples / 2);
        hash = hash_bytes(hash, sample, sizeof sample);
    }
    return hash;
}

static json_t *describe(const char *path, struct stat *about) {
    *about = (struct stat){0};
    stat(path, about);
    char *whole = realpath(path, NULL);
    json_t *file =
        json_pack("{s:o, s:I, s:I}", "path", json_from_text(whole ? whole : path), "bytes",
                  (json_int_t)about->st_size, "modified", (json_int_t)about->st_mtime);
    free(whole);
    return file;
}

json_t *inputs_describe_file(const char *path) {
    struct stat about;
    return describe(path, &about);
}

static json_t *describe_closely(const char *path) {
    struct stat about;
    json_t *file = describe(path, &about);
    json_object_set_new(file, "nanoseconds", json_integer(about.st_mtim.tv_nsec));
    return file;
}

static json_t *sample_of(const char *path) {
    struct stat about = {0};
    stat(path, &about);
    return json_sprintf("%016" PRIx64, inputs_sample(0, path, about.st_size, MAIN_SAMPLES));
}

json_t *inputs_fingerprint(const struct name_list *inputs) {
    if (inputs->count == 0)
        return json_object();
    json_t *others = json_array();
    for (int64_t i = 1; i < inputs->count; i++)
        json_array_append_new(others, describe_closely(inputs->names[i]));
    return json_pack("{s:o, s:o}", "sample", sample_of(inputs->names[0]), "other_files", others);
}

/* Older records lack some fields, and a copy from tape may have whole seconds. */
static bool agrees(const json_t *now, const json_t *earlier, const char *key) {
    const json_t *values[] = {json_object_get(now, key), json_object_get(earlier, key)};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (!values[i] || (strcmp(key, "nanoseconds") == 0 && json_integer_value(values[i]) == 0))
            return true;
    return json_equal(values[0], values[1]);
}

static bool is_alike(const json_t *now, const json_t *earlier) {
    return agrees(now, earlier, "bytes") && agrees(now, earlier, "modified") &&
           agrees(now, earlier, "nanoseconds") && agrees(now, earlier, "sample");
}

/* A file that has since gone to tape has not changed, nor has one that was moved. */
status inputs_compare(const char *path, const json_t *earlier) {
    json_t *now = inputs_describe_file(path);
    const bool is_there = access(path, F_OK) == 0;
    if (is_there)
        json_object_set_new(now, "sample", sample_of(path));
    const bool same_place = agrees(now, earlier, "path");
    const bool is_same =
        is_there ? is_alike(now, earlier) : access(json_text_at(earlier, "path"), F_OK) != 0;
    json_decref(now);
    if (!is_same)
        return same_place
                   ? fail_input("is out of date: the input has changed")
                   : fail_input("was made from another input, %s", json_text_at(earlier, "path"));
    const json_t *others = json_object_get(earlier, "other_files");
    for (size_t i = 0; i < json_array_size(others); i++) {
        const char *other = json_text_at(json_array_get(others, i), "path");
        now = access(other, F_OK) == 0 ? describe_closely(other) : NULL;
        const bool has_changed = now && !is_alike(now, json_array_get(others, i));
        json_decref(now);
        if (has_changed)
            return fail_input("is out of date: %s has changed", other);
    }
    return STATUS_OK;
}
