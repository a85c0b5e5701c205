#include "run/batch/batch_owner.h"

#include "core/checksum.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/inputs/input_match.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_STEPS = 256 };

/* What realpath gave while the file was there. Newly allocated; NULL if that cannot be told. */
static char *resolve(const char *path, int steps) {
    char *real = realpath(path, NULL);
    if (real || steps == 0)
        return real;
    char target[PATH_MAX] = "";
    const bool is_link = readlink(path, target, sizeof target - 1) > 0;
    char *folder = path_folder(path);
    char *next = NULL;
    if (folder && is_link) {
        next = path_join(folder, target);
        real = next ? resolve(next, steps - 1) : NULL;
    } else if (folder) {
        next = resolve(folder, steps - 1);
        real = next ? path_join(next, path_name(path)) : NULL;
    }
    free(next);
    free(folder);
    return real;
}

/* Of the text as a record would have it, in UTF-8. */
static uint64_t hash_text(const char *text) {
    json_t *valid = json_from_text(text);
    const size_t length = json_string_length(valid);
    const uint64_t hash = length > 0 ? hash_bytes(0, json_string_value(valid), length) : 0;
    json_decref(valid);
    return hash;
}

struct input_names batch_names_of_input(const char *input) {
    char *real = resolve(input, MOST_STEPS);
    char *listed = path_absolute(input);
    const struct input_names names = {.path = hash_text(real),
                                      .name = hash_text(path_name(real ? real : input)),
                                      .place = hash_text(listed)};
    free(real);
    free(listed);
    return names;
}

/* The output may have been replaced by hand since the entry was written. */
static bool describes(const struct summary_entry *entry, const json_t *recorded) {
    return strcmp(inputs_recorded_path(recorded), inputs_recorded_path(entry->input)) == 0;
}

struct input_names batch_names_of_owner(const json_t *recorded, const struct summary_entry *entry) {
    const char *path = inputs_recorded_path(recorded);
    return (struct input_names){.path = hash_text(path),
                                .name = hash_text(path_name(path)),
                                .place = describes(entry, recorded) ? entry->place : 0};
}

/* Of the deepest folder that holds both of two absolute paths. */
static size_t common_length(const char *a, const char *b) {
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        if (a[i] == '/')
            length = i;
    return length;
}

uint64_t batch_route(const struct batch_scan *scan) {
    char *input = path_absolute(scan->input);
    char *output = path_absolute(scan->output);
    uint64_t route = 0;
    if (input && output) {
        const size_t common = common_length(input, output);
        route = hash_bytes(hash_text(input + common), output + common, strlen(output + common));
    }
    free(input);
    free(output);
    return route;
}

/* For an entry with no route: true if the former path ends as the input's does below the folder
 * that it shares with the output, and was not in that folder. */
static bool seems_moved_together(const struct batch_scan *scan, const char *former) {
    char *input = resolve(scan->input, MOST_STEPS);
    char *output = resolve(scan->output, MOST_STEPS);
    bool seems = false;
    if (input && output) {
        const size_t common = common_length(input, output);
        seems = text_ends_with(former, input + common) && strncmp(former, input, common + 1) != 0;
    }
    free(input);
    free(output);
    return seems;
}

static bool was_seen_here(const struct batch_scan *scan, const json_t *recorded,
                          const struct summary_entry *entry) {
    const char *former = inputs_recorded_path(recorded);
    const bool is_there = access(scan->input, F_OK) == 0;
    /* If both files are there, a link has been turned. */
    if (is_there && access(former, F_OK) == 0)
        return false;
    if (batch_names_of_owner(recorded, entry).place == batch_names_of_input(scan->input).place)
        return true;
    if (entry->route != 0 && describes(entry, recorded))
        return entry->route == batch_route(scan);
    return !is_there && seems_moved_together(scan, former);
}

static bool has_recorded_data(const char *input, const struct name_list *files,
                              const json_t *recorded, bool has_same_name) {
    if (!inputs_is_sampled(recorded))
        return false;
    const enum likeness main_file = inputs_match_main(input, recorded);
    if (main_file == FILE_DIFFERS || (main_file == FILE_IS_COPY && !has_same_name))
        return false;
    if (files->count == 0)
        return main_file == FILE_IS_SAME;
    bool is_sampled = false;
    const enum likeness largest = inputs_match_largest(files, recorded, &is_sampled);
    /* Files that only lead to the frames are alike for all scans; a table of particles is not. */
    const bool can_tell_copy =
        is_sampled || text_ends_with(input, ".star") || text_ends_with(input, ".cs");
    return largest == FILE_IS_SAME || (largest == FILE_IS_COPY && can_tell_copy);
}

bool batch_input_owns(const struct batch_scan *scan, const struct name_list *files,
                      const json_t *recorded, const struct summary_entry *entry) {
    const struct input_names own = batch_names_of_input(scan->input);
    const struct input_names owner = batch_names_of_owner(recorded, entry);
    if (owner.path == 0 || owner.path == own.path || was_seen_here(scan, recorded, entry))
        return true;
    return has_recorded_data(scan->input, files, recorded, owner.name == own.name);
}
