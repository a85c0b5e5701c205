/* Whole reads and writes of plain files; folders; file systems. No call is collective. */
#ifndef IO_FILE_FILES_H
#define IO_FILE_FILES_H

#include "io/file/name_list.h"
#include "io/file/paths.h"

/* Opens an input, and gives its length. */
status file_open_regular(const char *path, int *descriptor, int64_t *bytes);
/* The same for a file whose changes are nothing to the job. */
status file_open_unwatched(const char *path, int *descriptor, int64_t *bytes);
/* Opens a file or folder that another rank made. `access` is as for open. */
status file_open_shared(const char *path, int access, int *descriptor);
/* Makes a file that has no name, and is gone once it is closed. */
status file_open_scratch(const char *folder, int *descriptor);
/* True if `path` still names the file that was opened. */
bool file_is_at(int descriptor, const char *path);
/* An NFS client that holds a page sends all of it back after a write to a part, and so undoes what
 * other nodes wrote there. Where ranks may meet within a page, open the file for writing only, so
 * that no page is fetched, and call this first, to drop those that are held. */
void file_forget_pages(int descriptor, const char *path);

/* Reads all of an input, and puts a zero byte after it. Free the `data` even after failure. */
status file_read_whole(const char *path, char **data, int64_t *bytes);

/* These open and close the file. Writing makes it if need be. */
status file_read_part(const char *path, void *data, int64_t bytes, int64_t offset);
status file_write_part(const char *path, const void *data, int64_t bytes, int64_t offset,
                       bool sync);
/* The same in a folder that is open, even if `path` has since come to lead into another. */
status file_write_in(int folder, const char *path, const void *data, int64_t bytes, int64_t offset,
                     bool sync);

/* `path` is only for the message. */
status file_read_at(int descriptor, const char *path, void *data, int64_t bytes, int64_t offset);
status file_write_at(int descriptor, const char *path, const void *data, int64_t bytes,
                     int64_t offset);
/* Takes the space for a file of that length now, where the file system can. */
status file_reserve(const char *path, int64_t file_bytes);
/* Replaces a small file as a whole: a reader sees the old one or the new one. */
status file_replace(const char *path, const void *data, size_t bytes);
/* Makes a closed file, or a folder's entries, durable, where the file system can. */
void path_sync(const char *path);
/* Makes it, and those above it, unless they are there. */
status folder_make(const char *folder);
/* The names in a folder, in natural order. Free them even after failure. */
status folder_list(const char *folder, struct name_list *names);
/* Removes the files with such names and, if nothing else is in it, the folder. Of a link to a
 * folder, it removes only the link. */
void folder_remove(const char *folder, const char *prefix, const char *ending);

enum file_system { FILE_SYSTEM_MEMORY, FILE_SYSTEM_LOCAL, FILE_SYSTEM_PARALLEL, FILE_SYSTEM_OTHER };

/* From statfs's f_type. */
enum file_system file_system_from_magic(uint32_t magic);
enum file_system file_system_at(const char *path);
/* Fails, with both sizes, if the file system of `path` has less than `bytes` free. */
status file_system_check_room(const char *path, int64_t bytes, const char *what);

#endif
