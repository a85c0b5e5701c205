#include "io/file/paths.h"

#include "core/numbers.h"
#include "core/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path) {
    const char *name = path_name(path);
    return name == path ? strdup(".") : strndup(path, (size_t)larger(1, name - path - 1));
}

char *path_join(const char *folder, const char *name) {
    if (*name == '/')
        return strdup(name);
    return text_format("%s%s%s", folder, path_is_folder_name(folder) ? "" : "/", name);
}

char *path_stem(const char *path) {
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? strndup(path, (size_t)(dot - path)) : strdup(path);
}

char *path_absolute(const char *path) {
    char *here = getcwd(NULL, 0);
    char *whole = path_join(here ? here : "/", path);
    char *end = whole;
    for (const char *name = whole; name && *(name += strspn(name, "/"));
         name += strcspn(name, "/")) {
        const size_t length = strcspn(name, "/");
        if (length == 2 && strncmp(name, "..", 2) == 0) {
            while (end > whole && *--end != '/') {
            }
        } else if (length != 1 || *name != '.') {
            *end++ = '/';
            memmove(end, name, length);
            end += length;
            name += length;
        }
    }
    if (end)
        *end = '\0';
    free(here);
    return whole;
}

bool path_is_below(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool path_is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool path_is_link(const char *path) {
    struct stat about;
    return lstat(path, &about) == 0 && S_ISLNK(about.st_mode);
}

bool path_is_special(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && !S_ISREG(about.st_mode);
}

bool path_is_folder_name(const char *path) {
    return *path && !*path_name(path);
}

int path_bare_length(const char *path) {
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

struct path path_with_ending(const char *path, const char *ending) {
    struct path named;
    snprintf(named.text, sizeof named.text, "%.*s%s", path_bare_length(path), path, ending);
    return named;
}

bool name_matches(const char *name, const char *prefix, const char *ending) {
    return strncmp(name, prefix, strlen(prefix)) == 0 && text_ends_with(name, ending);
}

static bool same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool path_same(const char *a, const char *b) {
    char *first = path_folder(a);
    char *second = path_folder(b);
    const bool same =
        same_file(a, b) || (strcmp(path_name(a), path_name(b)) == 0 && same_file(first, second));
    free(first);
    free(second);
    return same;
}

status path_confirm(const char *path) {
    return access(path, F_OK) == 0 ? STATUS_OK : fail_run("%s was removed during the run", path);
}

status path_check_writable(const char *path, const char *what) {
    char *folder = path_folder(path);
    if (!folder)
        return fail_memory("a path");
    struct stat about;
    status result = STATUS_OK;
    const bool exists = stat(path, &about) == 0;
    if (!exists && errno != ENOENT)
        result = fail_input("cannot write the %s %s: %s", what, path, strerror(errno));
    else if (exists && S_ISDIR(about.st_mode))
        result = fail_input("cannot write the %s %s: it is a folder", what, path);
    else if (exists && !S_ISREG(about.st_mode))
        result = fail_input("cannot write the %s %s: it is not a regular file", what, path);
    else if (access(folder, F_OK) != 0)
        result =
            fail_input("cannot write the %s %s: the folder %s does not exist", what, path, folder);
    else if (access(folder, W_OK | X_OK) != 0)
        result = fail_input("cannot write the %s %s: the folder %s is not writable (%s)", what,
                            path, folder, strerror(errno));
    free(folder);
    return result;
}

bool path_is_tiff_name(const char *path) {
    return text_ends_with(path, ".tif") || text_ends_with(path, ".tiff");
}

bool path_is_mrc_name(const char *path) {
    return text_ends_with(path, ".mrc");
}
