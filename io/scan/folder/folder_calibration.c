#include "io/scan/folder/folder_calibration.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/folder/frame_names.h"

#include <stdlib.h>
#include <strings.h>

enum { LEAST_SCAN_FRAMES = 45 };

struct candidate {
    char *path;
    int64_t taken_at, number;       /* the latter in the order of finding */
    uint64_t other_words, settings; /* of the name that gave it its role */
    int merit;                      /* only those with the most are used */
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

/* A name with no strange words is best, then one with no other exposure or energy. Then a mean goes
 * before the frames that it was made from, and the ESRF's dark.edf before the darkend0000.edf that
 * it was made from. */
static int merit_of(const char *path, struct name_meaning meaning) {
    const bool is_mean = meaning.is_mean || strcasecmp(path_name(path), "dark.edf") == 0;
    return 4 * (meaning.other_words == 0) + 2 * (meaning.settings == 0) + is_mean;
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
                           .settings = meaning.settings,
                           .merit = merit_of(path, meaning)};
    search->count++;
    return STATUS_OK;
}

/* Away from the projections, white_oak is more likely another scan than this one's flats. */
static bool may_belong(const struct search *search, struct name_meaning meaning) {
    return !meaning.is_derived && !meaning.is_of_other_scan &&
           (!search->is_above || !meaning.other_words);
}

/* In a folder of flats or darks, a name only has to say what differs from the folder's. */
static struct name_meaning inherit(struct name_meaning meaning, const struct name_meaning *folder) {
    if (meaning.role == ROLE_PROJECTION)
        meaning.role = folder->role;
    meaning.is_late |= folder->is_late;
    meaning.other_words = 0;
    meaning.settings += folder->settings;
    meaning.is_of_other_scan = false;
    return meaning;
}

/* `named` is what the folder's name says, if it is one of flats or darks; else NULL. */
static status search_files(struct search *search, const struct name_list *paths,
                           const struct name_meaning *named) {
    const struct series_key projections = series_key_of(search->parts->projections.names[0]);
    const char *first_part = search->parts->first_part;
    status result = STATUS_OK;
    for (int64_t i = 0; i < paths->count && !result; i++) {
        const char *path = paths->names[i];
        if (!named && (strcmp(series_key_of(path).text, projections.text) == 0 ||
                       (first_part && series_is_same(path, first_part))))
            continue;
        struct name_meaning meaning = path_meaning_of(path, search->parts->own_name);
        if (named)
            meaning = inherit(meaning, named);
        if (meaning.role == search->role && may_belong(search, meaning))
            result = add_candidate(search, path, meaning);
    }
    return result;
}

/* For a folder such as before/ or after/ within one of flats or darks. */
static status search_inner_folder(struct search *search, const char *folder,
                                  const struct name_meaning *outer) {
    const struct name_meaning own = path_meaning_of(folder, search->parts->own_name);
    if (own.other_words || !may_belong(search, own) ||
        !(own.is_early || own.is_late || own.role != ROLE_PROJECTION))
        return STATUS_OK;
    const struct name_meaning named = inherit(own, outer);
    struct folder_listing listing;
    status result = folder_listing_read(folder, &listing);
    if (!result)
        result = search_files(search, &listing.frames, &named);
    folder_listing_free(&listing);
    return result;
}

/* A folder called reference may be the scan of a reference sample, with flats of its own. */
static bool is_scan_itself(const struct folder_listing *listing) {
    bool has[ROLE_COUNT] = {false};
    for (int64_t i = 0; i < listing->frames.count; i++) {
        const struct name_meaning meaning = path_meaning_of(listing->frames.names[i], "");
        has[meaning.role] |= !meaning.is_derived && !meaning.is_mean;
    }
    return has[ROLE_PROJECTION] && has[ROLE_FLAT];
}

/* Or its frames are too many for flats, and just as many as the projections. */
static bool is_like_scan(const struct search *search, const struct folder_listing *listing) {
    const int64_t count = listing->frames.count;
    return search->is_above && count >= LEAST_SCAN_FRAMES &&
           count == search->parts->projections.count &&
           path_meaning_of(listing->frames.names[0], "").role == ROLE_PROJECTION;
}

static status search_named_folder(struct search *search, const char *folder,
                                  const struct name_meaning *named) {
    struct folder_listing listing;
    status result = folder_listing_read(folder, &listing);
    if (!result && !is_scan_itself(&listing) && !is_like_scan(search, &listing))
        result = search_files(search, &listing.frames, named);
    for (int64_t i = 0; i < listing.folders.count && !result; i++)
        result = search_inner_folder(search, listing.folders.names[i], named);
    folder_listing_free(&listing);
    return result;
}

/* flats_2 does not go with scan_1. */
static bool has_other_number(const struct search *search, const char *folder) {
    const int64_t own = series_last_number(search->parts->folder);
    const int64_t number = series_last_number(folder);
    return search->is_above && own >= 0 && number >= 0 && own != number;
}

static status search_folder(struct search *search, const struct folder_listing *listing) {
    status result = search_files(search, &listing->frames, NULL);
    for (int64_t i = 0; i < listing->folders.count && !result; i++) {
        const char *path = listing->folders.names[i];
        const struct name_meaning named = path_meaning_of(path, search->parts->own_name);
        if ((named.role != ROLE_PROJECTION || named.says_calibration) && !named.other_words &&
            may_belong(search, named) && !has_other_number(search, path) &&
            !path_same(path, search->parts->folder))
            result = search_named_folder(search, path, &named);
    }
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
        if (list[i].other_words != list->other_words || list[i].settings != list->settings)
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
    status result = search_folder(&search, &parts->here);
    search.is_above = true;
    if (!result && search.count == 0)
        result = search_folder(&search, &parts->above);
    if (!result && search.count > 0)
        result = take_best(&search, found);
    for (int64_t i = 0; i < search.count; i++)
        free(search.list[i].path);
    free(search.list);
    return result;
}
