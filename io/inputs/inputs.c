#include "io/inputs/inputs.h"

#include "io/file/input_watch.h"
#include "io/file/paths.h"
#include "io/inputs/input_digest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SAMPLED_FILES = 8, MOST_LISTED_FILES = 256 };

status inputs_add(struct name_list *inputs, const char *path) {
    const bool is_new =
        path && (inputs->count == 0 || (strcmp(path, inputs->names[0]) != 0 &&
                                        strcmp(path, inputs->names[inputs->count - 1]) != 0));
    /* A file that is gone since it was opened stays in the list, for watch_check to name. */
    if (!is_new || watch_noted(path).st_mode == 0)
        return STATUS_OK;
    if (inputs->count < MOST_SAMPLED_FILES)
        watch_noted_sample(path);
    return name_list_add(inputs, path);
}

bool inputs_hold(const struct name_list *inputs, const char *path) {
    const int64_t count = access(path, F_OK) == 0 ? inputs->count : 0;
    bool holds = false;
    for (int64_t i = 0; i < count && !holds; i++)
        holds = path_same(inputs->names[i], path);
    return holds;
}

static json_t *describe(const char *path, const struct stat *about) {
    char *whole = realpath(path, NULL);
    json_t *file =
        json_pack("{s:o, s:I, s:I}", "path", json_from_text(whole ? whole : path), "bytes",
                  (json_int_t)about->st_size, "modified", (json_int_t)about->st_mtime);
    free(whole);
    return file;
}

json_t *inputs_describe_file(const char *path) {
    const struct stat about = watch_noted(path);
    return describe(path, &about);
}

static json_t *describe_closely(const char *path, bool with_sample) {
    const struct stat about = watch_noted(path);
    json_t *file = describe(path, &about);
    json_object_set_new(file, "nanoseconds", json_integer(about.st_mtim.tv_nsec));
    if (with_sample)
        json_object_set_new(file, "sample", json_sprintf("%016" PRIx64, watch_noted_sample(path)));
    return file;
}

static int64_t find_largest(const struct name_list *inputs) {
    /* A folder's own size says nothing of its frames. */
    int64_t largest = inputs->count > 1 && S_ISDIR(watch_noted(inputs->names[0]).st_mode);
    for (int64_t i = 1; i < inputs->count; i++)
        if (watch_noted(inputs->names[i]).st_size > watch_noted(inputs->names[largest]).st_size)
            largest = i;
    return largest;
}

json_t *inputs_fingerprint(const struct name_list *inputs) {
    if (inputs->count == 0)
        return json_object();
    const int64_t largest = find_largest(inputs);
    json_t *others = json_array();
    const bool lists_all = inputs->count <= MOST_LISTED_FILES;
    for (int64_t i = 1; i < inputs->count; i++) {
        const bool is_sampled = i < MOST_SAMPLED_FILES || i == largest;
        if (is_sampled || lists_all)
            json_array_append_new(others, describe_closely(inputs->names[i], is_sampled));
    }
    json_t *first = describe_closely(inputs->names[0], true);
    json_object_set_new(first, "other_files", others);
    if (S_ISDIR(watch_noted(inputs->names[0]).st_mode))
        json_object_set_new(first, "is_folder", json_true());
    if (!lists_all)
        json_object_set_new(first, "digest", input_digest_make(inputs));
    return first;
}
