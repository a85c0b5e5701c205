/* Paths of files and folders. No call is collective. */
#ifndef IO_FILE_PATHS_H
#define IO_FILE_PATHS_H

#include "core/status.h"

#include <limits.h>

/* A path that can be returned by value. */
struct path {
    char text[PATH_MAX];
};

/* The path without any last slashes, and then the ending. */
struct path path_with_ending(const char *path, const char *ending);
const char *path_name(const char *path);
/* Newly allocated; NULL when out of memory. The folder of a bare name is ".". */
char *path_folder(const char *path);
/* `name` itself if it is absolute. */
char *path_join(const char *folder, const char *name);
/* The path without its name's ending. */
char *path_stem(const char *path);
/* From the root, with no ".", ".." or last slash; the root itself is "". Links are not followed. */
char *path_absolute(const char *path);
/* For two such paths: true if `path` is the folder, or is in it. */
bool path_is_below(const char *path, const char *folder);
bool path_is_folder(const char *path);
bool path_is_link(const char *path);
/* True if it is there, but is no regular file. Opening a pipe would wait for its other end. */
bool path_is_special(const char *path);
/* True if it ends in a slash. */
bool path_is_folder_name(const char *path);
/* Its length without those slashes. */
int path_bare_length(const char *path);
bool name_matches(const char *name, const char *prefix, const char *ending);
/* True if both lead to one file, or would once it is made. */
bool path_same(const char *a, const char *b);
/* Fails if a file that this job made is gone. */
status path_confirm(const char *path);
/* Checks that a file could be made at `path`. `what` names it in the message. */
status path_check_writable(const char *path, const char *what);

/* True for a name that ends in .tif or .tiff. */
bool path_is_tiff_name(const char *path);
bool path_is_mrc_name(const char *path);

#endif
