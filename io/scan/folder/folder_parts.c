#include "io/scan/folder/folder_parts.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/files/frame_files.h"
#include "io/frames/files/series.h"
#include "io/scan/folder/frame_names.h"
#include "io/scan/foreign_scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SERIES = 256 };
/* A sample may be called white_oak or thumb, so such names only count for less. */
static const double odd_name_weight = 0.05;
/* A second series of this share of the first one's bytes could as well be the scan. */
static const double rival_share = 0.25;

struct series {
    struct series_key key;
    struct name_list paths;
    struct name_meaning meaning;
    double weight; /* its bytes, or less if its name speaks against projections */
};

struct all_series {
    struct series *list;
    int count;
};

static bool is_taken(const struct name_list *taken, const char *path) {
    const struct range named = name_list_find_name(taken, path_name(path));
    for (int64_t i = named.start; i < named.stop; i++)
        if (path_same(taken->names[i], path))
            return true;
    return false;
}

static double weigh(const struct series *series) {
    struct stat about = {0};
    stat(series->paths.names[series->paths.count / 2], &about);
    const double bytes = (double)(about.st_size + 1) * (double)series->paths.count;
    const struct name_meaning *meaning = &series->meaning;
    const bool has_role = meaning->role != ROLE_PROJECTION;
    if (has_role && !meaning->other_words)
        return 0;
    return has_role || meaning->is_derived ? odd_name_weight * bytes : bytes;
}

static status add_to_series(struct all_series *all, const char *path) {
    const struct series_key key = series_key_of(path);
    int i = all->count - 1;
    while (i >= 0 && strcmp(all->list[i].key.text, key.text) != 0)
        i--;
    if (i < 0 && all->count == MOST_SERIES)
        return fail_input("with %s there are more than %d series of frames; the names of one scan "
                          "differ only in their numbers",
                          path, MOST_SERIES);
    if (i < 0) {
        i = all->count++;
        all->list[i] = (struct series){.key = key, .meaning = path_meaning_of(path, "")};
    }
    return name_list_add(&all->list[i].paths, path);
}

static int heaviest_first(const void *left, const void *right) {
    const struct series *a = left;
    const struct series *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return strcmp(a->key.text, b->key.text);
}

static status list_matches(const char *input, struct name_list *paths) {
    struct name_list matches = {0};
    status result = frame_files_list(input, &matches);
    for (int64_t i = 0; i < matches.count && !result; i++)
        if (!folder_is_our_output(matches.names[i]))
            result = name_list_add(paths, matches.names[i]);
    name_list_free(&matches);
    return result;
}

/* Free them even after failure. */
static status sort_into_series(const struct name_list *paths, const struct name_list *taken,
                               struct all_series *all) {
    *all = (struct all_series){.list = memory_zeroed(MOST_SERIES, sizeof *all->list)};
    if (!all->list)
        return fail_memory("a list of files");
    status result = STATUS_OK;
    for (int64_t i = 0; i < paths->count && !result; i++)
        if (!is_taken(taken, paths->names[i]))
            result = add_to_series(all, paths->names[i]);
    for (int i = 0; i < all->count && !result; i++)
        all->list[i].weight = weigh(&all->list[i]);
    qsort(all->list, (size_t)all->count, sizeof *all->list, heaviest_first);
    return result;
}

static void free_series(struct all_series *all) {
    for (int i = 0; i < all->count; i++)
        name_list_free(&all->list[i].paths);
    free(all->list);
    *all = (struct all_series){0};
}

/* 0 if it cannot be read. */
static int64_t count_frames(const char *path) {
    struct images images = {0};
    const bool is_read = !image_format_of(path)->describe(path, false, &images);
    const int64_t frames = is_read ? frame_files_count(&images) : 0;
    free(images.list);
    return frames;
}

static bool is_plainly_scan(const struct all_series *all) {
    const struct series *best = all->list;
    return all->count > 0 && best->meaning.role == ROLE_PROJECTION && !best->meaning.is_derived &&
           (best->paths.count > 2 || count_frames(best->paths.names[0]) > 1);
}

/* Cameras go on from scan.tif to scan_1.tif, scan@0001.tif or scan_X2.tif. */
static bool names_next_part(const char *first, const char *next) {
    const size_t length = image_stem_length(first);
    if (strncmp(first, next, length) != 0 || image_format_of(first) != image_format_of(next))
        return false;
    const char *number = next + length + strspn(next + length, "_-@ .(X");
    const char *end = number + strspn(number, "0123456789");
    return end > number && end + (*end == ')') == next + image_stem_length(next);
}

static bool is_first_part(const struct series *head, const struct series *rest) {
    const char *first = head->paths.count == 1 ? head->paths.names[0] : NULL;
    const char *next = rest->paths.names[0];
    return first && names_next_part(first, next) && count_frames(first) > 1 &&
           (rest->paths.count == 1 || count_frames(next) > 1);
}

static void warn_of_next_part(struct observer *observer, const struct folder_parts *parts) {
    const char *first = parts->projections.names[0];
    const struct name_list *frames = &parts->here.frames;
    for (int64_t i = 0; i < frames->count; i++) {
        if (!names_next_part(path_name(first), path_name(frames->names[i])) ||
            isdigit(
                (unsigned char)path_name(frames->names[i])[image_stem_length(path_name(first))]))
            continue;
        log_warning(observer, "%s may be the next part of %s; give their folder to read all parts",
                    frames->names[i], first);
        return;
    }
}

/* Leaves the heaviest series as the numbered parts, if it belongs to a split stack. */
static void join_parts(struct all_series *all, struct folder_parts *parts) {
    for (int i = 1; i < all->count && !parts->first_part; i++) {
        struct series *other = &all->list[i];
        if (is_first_part(all->list, other)) {
            const struct series head = *all->list;
            *all->list = *other;
            *other = head;
        } else if (!is_first_part(other, all->list)) {
            continue;
        }
        all->list->weight += other->weight;
        parts->first_part = other->paths.names[0];
        other->paths.count = 0;
    }
}

/* The names' common beginning, without the digits of the count that they share. */
static void name_projections(struct folder_parts *parts) {
    const struct name_list *paths = &parts->projections;
    const char *first = path_name(paths->names[0]);
    const char *last = path_name(paths->names[paths->count - 1]);
    const size_t stem_length = image_stem_length(first);
    size_t length = 0;
    while (length < stem_length && first[length] == last[length])
        length++;
    while (paths->count > 1 && length > 0 && isdigit((unsigned char)first[length - 1]))
        length--;
    text_append(parts->own_name, sizeof parts->own_name, "%.*s", (int)length, first);
}

static status name_folders(struct folder_parts *parts) {
    parts->folder = path_folder(parts->projections.names[0]);
    char *whole = parts->folder ? path_absolute(parts->folder) : NULL;
    if (!whole)
        return fail_memory("a path");
    text_append(parts->own_name, sizeof parts->own_name, " in %s", path_name(whole));
    parts->parent = path_folder(*path_name(parts->folder) == '.' ? whole : parts->folder);
    free(whole);
    return parts->parent ? STATUS_OK : fail_memory("a path");
}

static status check_others(struct observer *observer, const struct all_series *all,
                           const struct folder_parts *parts) {
    for (const struct series *other = all->list + 1; other < all->list + all->count; other++) {
        if (other->paths.count == 0)
            continue;
        const char *path = other->paths.names[0];
        const struct name_meaning meaning = path_meaning_of(path, parts->own_name);
        if (meaning.role != ROLE_PROJECTION || meaning.is_derived)
            continue;
        if (other->weight > rival_share * all->list->weight)
            return fail_input(
                "%s and %s do not belong to one series, and either could be the scan. "
                "Pick one with a quoted pattern such as 'scan/tomo_*.tif', and name "
                "flats and darks with --flats and --darks",
                parts->projections.names[0], path);
        log_warning(observer,
                    "leaving out %s named like %s: neither the projections' series, nor "
                    "a usual name for flats or darks",
                    text_counted(other->paths.count, "file").text, path);
    }
    return STATUS_OK;
}

static status take_heaviest(struct observer *observer, struct all_series *all,
                            struct folder_parts *parts) {
    join_parts(all, parts);
    parts->projections = all->list->paths;
    all->list->paths = (struct name_list){0};
    name_projections(parts);
    const status result = name_folders(parts);
    return result ? result : check_others(observer, all, parts);
}

static bool has_frames(const char *folder) {
    struct name_list paths = {0};
    const bool has = !frame_files_list(folder, &paths) && paths.count > 0;
    name_list_free(&paths);
    return has;
}

/* Adds the folders below that may hold the projections: those that are named so or, beside flats
 * or darks, any with frames. */
static status list_candidates(const struct name_list *below, bool has_calibration,
                              struct name_list *found) {
    status result = STATUS_OK;
    for (int64_t i = 0; i < below->count; i++)
        has_calibration |= path_meaning_of(below->names[i], "").role != ROLE_PROJECTION;
    for (int round = 0; round <= has_calibration && found->count == 0; round++) {
        for (int64_t i = 0; i < below->count && !result; i++) {
            const struct name_meaning meaning = path_meaning_of(below->names[i], "");
            const bool may_be =
                meaning.role == ROLE_PROJECTION && !meaning.is_derived && !meaning.says_calibration;
            if (may_be && (round > 0 || meaning.says_projections) && has_frames(below->names[i]))
                result = name_list_add(found, below->names[i]);
        }
    }
    return result;
}

/* Replaces the listing and series by those of the folder below that has the projections, if there
 * is one. */
static status look_below(const char *folder, const struct name_list *taken,
                         struct folder_listing *listing, struct all_series *all) {
    bool has_calibration = taken->count > 0;
    for (int i = 0; i < all->count; i++)
        has_calibration |= all->list[i].meaning.role != ROLE_PROJECTION;
    struct name_list found = {0};
    status result = list_candidates(&listing->folders, has_calibration, &found);
    if (!result && found.count > 1)
        result =
            fail_input("%s has frames in both %s and %s; name the one with the projections, or "
                       "give all scans to `recon_mpi batch`",
                       folder, found.names[0], found.names[1]);
    if (!result && found.count == 1) {
        free_series(all);
        folder_listing_free(listing);
        result = folder_listing_read(found.names[0], listing);
        if (!result)
            result = sort_into_series(&listing->frames, taken, all);
    }
    name_list_free(&found);
    return result;
}

static status refuse_empty(const char *input, const struct name_list *taken) {
    const status result = foreign_scan_check_all(input);
    if (result)
        return result;
    if (taken->count > 0 && has_frames(input))
        return fail_input("%s has 0 projections besides flats and darks", input);
    return frame_files_refuse_none(input);
}

/* For a pattern or a file, whose matches are all that is listed so far. */
static status list_surroundings(struct observer *observer, struct folder_parts *parts) {
    folder_listing_free(&parts->here);
    if (!path_is_folder(parts->folder))
        return STATUS_OK;
    const status result = folder_listing_read(parts->folder, &parts->here);
    if (!result && parts->projections.count == 1 && !parts->first_part)
        warn_of_next_part(observer, parts);
    return result;
}

status folder_parts_find(struct observer *observer, const char *input,
                         const struct name_list *taken, struct folder_parts *parts) {
    *parts = (struct folder_parts){0};
    if (folder_is_our_output(input))
        return fail_input("%s is a volume that recon_mpi made, not a scan", input);
    const bool is_folder = path_is_folder(input);
    struct all_series all = {0};
    status result = is_folder ? folder_listing_read(input, &parts->here)
                              : list_matches(input, &parts->here.frames);
    if (!result)
        result = sort_into_series(&parts->here.frames, taken, &all);
    if (!result && is_folder && !is_plainly_scan(&all))
        result = look_below(input, taken, &parts->here, &all);
    if (!result && all.count == 0)
        result = refuse_empty(input, taken);
    else if (!result && is_folder && all.list->weight == 0)
        result = fail_input("%s has only flats or darks by their names, such as %s. If those are "
                            "the projections, pick them with a quoted pattern",
                            input, all.list->paths.names[0]);
    else if (!result)
        result = take_heaviest(observer, &all, parts);
    free_series(&all);
    return result || is_folder ? result : list_surroundings(observer, parts);
}

status folder_parts_list_above(struct folder_parts *parts) {
    const bool may_read = access(parts->parent, R_OK) == 0;
    return may_read ? folder_listing_read(parts->parent, &parts->above) : STATUS_OK;
}

void folder_parts_free(struct folder_parts *parts) {
    name_list_free(&parts->projections);
    folder_listing_free(&parts->here);
    folder_listing_free(&parts->above);
    free(parts->first_part);
    free(parts->folder);
    free(parts->parent);
    *parts = (struct folder_parts){0};
}
