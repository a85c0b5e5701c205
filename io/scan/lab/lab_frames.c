#include "io/scan/lab/lab_frames.h"

#include "core/text.h"
#include "io/file/files.h"

#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_DIGITS = 12 };

struct search {
    struct observer *observer;
    const char *description;
    const struct frame_naming *naming;
    char *folder;
    struct name_list names; /* in that folder */
    char name[NAME_MAX + 1], prefix[NAME_MAX + 1];
};

/* −1 unless the file is a frame. */
static int64_t number_of(const struct search *search, const char *file) {
    const size_t skipped = strlen(search->prefix);
    if (strncasecmp(file, search->prefix, skipped) != 0)
        return -1;
    const char *number = file + skipped;
    const int64_t digits = (int64_t)strspn(number, "0123456789");
    const char *ending = number + digits;
    const bool is_tiff = strcasecmp(ending, ".tif") == 0 || strcasecmp(ending, ".tiff") == 0;
    const bool has_its_digits = search->naming->digits == 0 || digits == search->naming->digits;
    if (!is_tiff || !has_its_digits || digits == 0 || digits > MOST_DIGITS)
        return -1;
    return strtoll(number, NULL, 10);
}

/* True if some frames have that name, which the search then keeps. */
static bool try_name(struct search *search, const char *name) {
    *search->name = *search->prefix = '\0';
    text_append(search->name, sizeof search->name, "%s", name);
    text_append(search->prefix, sizeof search->prefix, "%s%s", name, search->naming->separator);
    for (int64_t i = 0; i < search->names.count; i++)
        if (number_of(search, search->names.names[i]) >= 0)
            return true;
    return false;
}

/* Descriptions are written in Windows' code page, and file names come to Linux as UTF-8. */
static void from_windows(const char *text, char *converted, size_t room) {
    char *from = (char *)text;
    size_t left = strlen(text);
    iconv_t converter = iconv_open("UTF-8", "CP1252");
    room--;
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &left, &converted, &room);
        iconv_close(converter);
    }
    *converted = '\0';
}

/* Frames may have been renamed together with their description. */
static bool try_names(struct search *search, const char *stem) {
    const char *name = search->naming->name;
    char converted[NAME_MAX + 1];
    from_windows(name, converted, sizeof converted);
    return (*name && (try_name(search, name) || try_name(search, converted))) ||
           try_name(search, stem);
}

static bool try_folder(struct search *search, const char *folder, const char *stem) {
    name_list_free(&search->names);
    free(search->folder);
    search->folder = folder ? strdup(folder) : NULL;
    return search->folder && !folder_list(folder, &search->names) && try_names(search, stem);
}

/* The folder is as the scanner's Windows knew it: relative, or on a drive that is not here. So it
 * is tried below the description's own folder, without ever more of its first parts. */
static bool find_folder(struct search *search, const char *stem) {
    char *own = path_folder(search->description);
    char recorded[PATH_MAX] = "";
    text_append(recorded, sizeof recorded, "%s", search->naming->folder);
    for (char *slash = strchr(recorded, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    bool is_found = false;
    for (const char *rest = recorded; own && *rest && !is_found;) {
        rest += strspn(rest, "/");
        char *folder = path_join(own, rest);
        is_found = try_folder(search, folder, stem);
        free(folder);
        rest += strcspn(rest, "/");
    }
    is_found = is_found || try_folder(search, own, stem);
    free(own);
    return is_found;
}

static status refuse_no_frames(const struct search *search, const char *stem) {
    const struct frame_naming *naming = search->naming;
    return fail_input("%s describes %s, but there are none such as %s%s%0*lld.tif beside it%s%s",
                      search->description, text_counted(naming->count, "frame").text,
                      *naming->name ? naming->name : stem, naming->separator,
                      (int)clamped(naming->digits, 4, MOST_DIGITS), (long long)naming->first,
                      *naming->folder ? " or in " : "", naming->folder);
}

/* `files` has room for the closing frame too. */
static status place_by_number(const struct search *search, const char **files) {
    const struct frame_naming *naming = search->naming;
    for (int64_t i = 0; i < search->names.count; i++) {
        const char *file = search->names.names[i];
        const int64_t number = number_of(search, file);
        const int64_t index = number - naming->first;
        if (number < 0)
            continue;
        if (index < 0 || index > naming->count)
            return fail_input("%s describes %s (%s), numbered from %lld, but %s also has %s",
                              search->description, text_counted(naming->count, "frame").text,
                              naming->count_key, (long long)naming->first, search->folder, file);
        if (files[index])
            return fail_input("%s: %s and %s in %s have the same number", search->description,
                              files[index], file, search->folder);
        files[index] = file;
    }
    return STATUS_OK;
}

static bool has_overview(const struct search *search) {
    for (int64_t i = 0; i < search->names.count; i++)
        if (name_matches(search->names.names[i], search->prefix, "arc.tif"))
            return true;
    return false;
}

static int64_t count_projections(const struct search *search, const char *const *files) {
    const struct frame_naming *naming = search->naming;
    const int64_t last = naming->count - 1;
    if (files[naming->count])
        log_info(search->observer, "%s, one more than %s counts, is left out as a closing frame",
                 files[naming->count], naming->count_key);
    if (last == 0 || files[last] || files[naming->count] || !naming->may_count_overview ||
        !has_overview(search))
        return naming->count;
    log_warning(search->observer,
                "%s: %s is %lld, but there are %lld frames. The overview beside them (arc.tif) is "
                "taken to be the last file, as some scanners count it",
                search->description, naming->count_key, (long long)naming->count, (long long)last);
    return last;
}

static status refuse_gap(const struct search *search, const char *const *files, int64_t index) {
    const struct frame_naming *naming = search->naming;
    int64_t present = 0;
    int digits = 0;
    for (int64_t i = naming->count; i >= 0; i--) {
        present += files[i] && i < naming->count;
        if (files[i])
            digits = (int)strspn(files[i] + strlen(search->prefix), "0123456789");
    }
    return fail_input("%s describes %s (%s), but %s has %lld of them; %s%0*lld.tif is missing",
                      search->description, text_counted(naming->count, "frame").text,
                      naming->count_key, search->folder, (long long)present, search->prefix, digits,
                      (long long)(naming->first + index));
}

static status list_paths(const struct search *search, const char *const *files,
                         struct name_list *paths) {
    const int64_t count = count_projections(search, files);
    status result = STATUS_OK;
    for (int64_t i = 0; i < count && !result; i++) {
        if (!files[i])
            return refuse_gap(search, files, i);
        char *path = path_join(search->folder, files[i]);
        result = path ? name_list_add(paths, path) : fail_memory("a path");
        free(path);
    }
    return result;
}

static status list_frames(const struct search *search, struct name_list *paths) {
    const char **files = calloc((size_t)search->naming->count + 1, sizeof *files);
    status result = files ? place_by_number(search, files) : fail_memory("the list of frames");
    if (!result)
        result = list_paths(search, files, paths);
    free((void *)files);
    return result;
}

status lab_frames_find(struct observer *observer, const char *description,
                       const struct frame_naming *naming, struct name_list *paths, char **stem) {
    *stem = NULL;
    struct search search = {.observer = observer, .description = description, .naming = naming};
    char *own_stem = path_stem(path_name(description));
    if (!own_stem)
        return fail_memory("a path");
    status result = STATUS_OK;
    if (find_folder(&search, own_stem)) {
        *stem = path_join(search.folder, search.name);
        result = *stem ? list_frames(&search, paths) : fail_memory("a path");
    } else {
        result = refuse_no_frames(&search, own_stem);
    }
    free(own_stem);
    free(search.folder);
    name_list_free(&search.names);
    return result;
}
