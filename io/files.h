/* Paths, and whole reads and writes of plain files. */
#ifndef IO_FILES_H
#define IO_FILES_H

#include "io/name_list.h"

const char *path_name(const char *path);
/* Newly allocated; NULL when out of memory. The folder of a bare name is ".". */
char *path_folder(const char *path);
/* `name` itself if it is absolute. */
char *path_join(const char *folder, const char *name);
/* The path without its name's ending. */
char *path_stem(const char *path);
/* True if it ends in a slash. */
bool path_is_folder_name(const char *path);
/* Its length without those slashes. */
int path_bare_length(const char *path);
bool name_matches(const char *name, const char *prefix, const char *ending);
/* True if both lead to one file, or would once it is made. */
bool path_same(const char *a, const char *b);
/* Checks that a file could be made at `path`. `what` names it in the message. */
status path_check_writable(const char *path, const char *what);

/* Opens an input, and gives its length. */
status file_open_regular(const char *path, int *descriptor, int64_t *bytes);
/* Opens for writing a file that another rank made. */
status file_open_shared(const char *path, int *descriptor);

/* These open and close the file. Writing makes it if need be. */
status file_read_part(const char *path, void *data, int64_t bytes, int64_t offset);
status file_write_part(const char *path, const void *data, int64_t bytes, int64_t offset,
                       bool sync);

/* `path` is only for the message. */
status file_read_at(int descriptor, const char *path, void *data, int64_t bytes, int64_t offset);
status file_write_at(int descriptor, const char *path, const void *data, int64_t bytes,
                     int64_t offset);
status file_truncate(int descriptor, const char *path);
/* Takes the space for a file of that length now, where the file system can. */
status file_reserve(const char *path, int64_t file_bytes);
/* Replaces a small file as a whole: a reader sees the old one or the new one. */
status file_replace(const char *path, const void *data, size_t bytes);
/* Makes a folder's entries durable, where its file system can. */
void folder_sync(const char *folder);
/* The names in a folder, in natural order. Free them even after failure. */
status folder_list(const char *folder, struct name_list *names);
/* Removes the files with such names and, if nothing else is in it, the folder. */
void folder_remove(const char *folder, const char *prefix, const char *ending);

enum file_system { FILE_SYSTEM_MEMORY, FILE_SYSTEM_LOCAL, FILE_SYSTEM_PARALLEL, FILE_SYSTEM_OTHER };

/* From statfs's f_type. */
enum file_system file_system_from_magic(uint32_t magic);
enum file_system file_system_at(const char *path);
/* Fails, with both sizes, if the file system of `path` has less than `bytes` free. */
status file_system_check_room(const char *path, int64_t bytes, const char *what);

#endif
