#include "io/scan/folder/folder_calibration.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/folder/frame_names.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

struct candidate {
    char *path;
    int64_t taken_at, number; /* the latter in the order of finding */
    uint64_t other_words;     /* of the name that gave it its role */
    int merit;                /* only those with the most are used */
};

struct search {
    const struct folder_parts *parts;
    enum frame_role role;
    bool is_above; /* other scans' flats may lie here too */
    struct candidate *list;
    int64_t count;
};

/* At the ESRF, ref0003_1500.edf and refHST1500.edf were taken before projection 1500. */
static int64_t time_of(const char *path, struct name_meaning meaning) {
    const struct series_key key = series_key_of(path);
    if (strcmp(key.text, "ref#_#/EDF") == 0 || strcmp(key.text, "refhst#/EDF") == 0)
        return series_last_number(path);
    return meaning.is_late ? INT64_MAX : 0;
}

/* A name with no strange words is best. Then a mean goes before the frames that it was made from,
 * and the ESRF's dark.edf before the darkend0000.edf that it was made from. */
static int merit_of(const char *path, struct name_meaning meaning) {
    const bool is_mean = meaning.is_mean || strcasecmp(path_name(path), "dark.edf") == 0;
    return 2 * (meaning.other_words == 0) + is_mean;
}

static status add_candidate(struct search *search, const char *path, struct name_meaning meaning) {
    if ((search->count & (search->count - 1)) == 0) {
        struct candidate *list =
            realloc(search->list, (size_t)larger(1, 2 * search->count) * sizeof *list);
        if (!list)
            return fail_memory("a list of files");
        search->list = list;
    }
    char *copy = strdup(path);
    if (!copy)
        return fail_memory("a path");
    search->list[search->count] =
        (struct candidate){.path = copy,
                           .taken_at = search->role == ROLE_FLAT ? time_of(path, meaning) : 0,
                           .number = search->count,
                           .other_words = meaning.other_words,
                           .merit = merit_of(path, meaning)};
    search->count++;
    return STATUS_OK;
}

static bool may_belong(const struct search *search, struct name_meaning meaning) {
    return !meaning.is_derived && !meaning.is_of_other_scan &&
           (!search->is_above || !meaning.other_words || meaning.begins_with_role);
}

/* In a folder of flats or darks, a name only has to say what differs from the folder's. */
static struct name_meaning inherit(struct name_meaning meaning, const struct name_meaning *folder) {
    if (meaning.role == ROLE_PROJECTION)
        meaning.role = folder->role;
    meaning.is_late |= folder->is_late;
    meaning.other_words = folder->other_words;
    meaning.begins_with_role = true;
    meaning.is_of_other_scan = false;
    return meaning;
}

static bool is_projection(const struct folder_parts *parts, const char *path) {
    return series_is_same(path, parts->projections.names[0]) ||
           (parts->first_part && series_is_same(path, parts->first_part));
}

/* `named` is what the folder's name says, if it is one of flats or darks; else NULL. */
static status search_files(struct search *search, const char *folder,
                           const struct name_meaning *named) {
    struct name_list paths = {0};
    status result = frame_files_list(folder, &paths);
    for (int64_t i = 0; i < paths.count && !result; i++) {
        const char *path = paths.names[i];
        if (!named && is_projection(search->parts, path))
            continue;
        struct name_meaning meaning = path_meaning_of(path, search->parts->own_name);
        if (named)
            meaning = inherit(meaning, named);
        if (meaning.role == search->role && may_belong(search, meaning) &&
            !folder_is_our_output(path))
            result = add_candidate(search, path, meaning);
    }
    name_list_free(&paths);
    return result;
}

/* It may have folders such as before/ and after/. */
static status search_named_folder(struct search *search, const char *folder,
                                  const struct name_meaning *named) {
    struct name_list below = {0};
    status result = search_files(search, folder, named);
    if (!result)
        result = folder_list_folders(folder, &below);
    for (int64_t i = 0; i < below.count && !result; i++) {
        const struct name_meaning own = path_meaning_of(below.names[i], search->parts->own_name);
        const struct name_meaning meaning = inherit(own, named);
        if (!own.other_words && may_belong(search, own) &&
            (own.is_early || own.is_late || own.role != ROLE_PROJECTION))
            result = search_files(search, below.names[i], &meaning);
    }
    name_list_free(&below);
    return result;
}

/* flats_2 does not go with scan_1. */
static bool has_other_number(const struct search *search, const char *folder) {
    const int64_t own = series_last_number(search->parts->folder);
    const int64_t number = series_last_number(folder);
    return search->is_above && own >= 0 && number >= 0 && own != number;
}

static status search_folder(struct search *search, const char *folder) {
    struct name_list below = {0};
    status result = search_files(search, folder, NULL);
    if (!result)
        result = folder_list_folders(folder, &below);
    for (int64_t i = 0; i < below.count && !result; i++) {
        const char *path = below.names[i];
        const struct name_meaning named = path_meaning_of(path, search->parts->own_name);
        if ((named.role != ROLE_PROJECTION || named.says_calibration) && may_belong(search, named) &&
            !has_other_number(search, path) && !path_same(path, search->parts->folder))
            result = search_named_folder(search, path, &named);
    }
    name_list_free(&below);
    return result;
}

static int best_and_earliest_first(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->merit != b->merit)
        return b->merit - a->merit;
    if (a->taken_at != b->taken_at)
        return a->taken_at > b->taken_at ? 1 : -1;
    return a->number > b->number ? 1 : -1;
}

static status take_best(const struct search *search, struct role_files *found) {
    const struct candidate *list = search->list;
    qsort(search->list, (size_t)search->count, sizeof *list, best_and_earliest_first);
    found->taken_at = memory_zeroed(search->count, sizeof *found->taken_at);
    status result = found->taken_at ? STATUS_OK : fail_memory("a list of files");
    for (int64_t i = 0; i < search->count && list[i].merit == list->merit && !result; i++) {
        if (list[i].other_words != list->other_words)
            return fail_input("both %s and %s could be this scan's %ss; choose with --%ss",
                              list->path, list[i].path, role_name(search->role),
                              role_name(search->role));
        found->taken_at[i] = list[i].taken_at;
        result = name_list_add(&found->files.names, list[i].path);
    }
    return result;
}

status folder_find_calibration(const struct folder_parts *parts, enum frame_role role,
                               struct role_files *found) {
    struct search search = {.parts = parts, .role = role};
    status result = search_folder(&search, parts->folder);
    search.is_above = true;
    if (!result && search.count == 0 && access(parts->parent, R_OK) == 0)
        result = search_folder(&search, parts->parent);
    if (!result && search.count > 0)
        result = take_best(&search, found);
    for (int64_t i = 0; i < search.count; i++)
        free(search.list[i].path);
    free(search.list);
    return result;
}
