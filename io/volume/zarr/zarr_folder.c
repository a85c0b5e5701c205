#include "io/volume/zarr/zarr_folder.h"

#include "core/text.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OPEN_FOLDERS = 8 };

static const char *const marks[] = {"zarr.json", ".zgroup", ".zarray"};

bool zarr_is_name(const char *path) {
    return text_ends_with(path_with_ending(path, "").text, ".zarr");
}

bool zarr_is_store(const char *path) {
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (access(zarr_path(path, marks[i]).text, F_OK) == 0)
            return true;
    return false;
}

bool zarr_is_meant(const char *path) {
    return zarr_is_store(path) ||
           (zarr_is_name(path) && access(path_with_ending(path, ".json").text, F_OK) != 0);
}

struct path zarr_path(const char *store, const char *key) {
    struct path path = path_with_ending(store, "/");
    text_append(path.text, sizeof path.text, "%s", key);
    return path;
}

bool zarr_folder_includes(const char *name) {
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcmp(name, marks[i]) == 0)
            return true;
    const bool is_level = strspn(name, "0123456789") == strlen(name);
    return is_level || strcmp(name, ".zattrs") == 0 || strcmp(name, ".zmetadata") == 0;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void zarr_folder_remove(const char *store) {
    if (path_is_link(store)) {
        unlink(store);
        return;
    }
    if (!path_is_folder(store))
        return;
    struct name_list entries;
    folder_list(store, &entries);
    for (int64_t i = 0; i < entries.count; i++)
        if (zarr_folder_includes(entries.names[i]))
            nftw(zarr_path(store, entries.names[i]).text, remove_entry, MOST_OPEN_FOLDERS,
                 FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    name_list_free(&entries);
    rmdir(store);
}

/* Gives 0, or the error's number. */
static int sync_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    const int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    return error;
}

status zarr_folder_sync(const char *store, const char *key) {
    struct path path = zarr_path(store, key);
    const int error = nftw(path.text, sync_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (error)
        return fail_run("cannot write %s: %s", path.text, strerror(error > 0 ? error : errno));
    char *within = path.text + strlen(path.text) - strlen(key);
    for (char *slash = strrchr(within, '/'); slash; slash = strrchr(within, '/')) {
        *slash = '\0';
        path_sync(path.text);
    }
    return STATUS_OK;
}

/* Other threads and ranks may be making the same ones. False on failure. */
static bool make_folders_above(int folder, const char *key) {
    for (const char *slash = strchr(key, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct phrase above;
        snprintf(above.text, sizeof above.text, "%.*s", (int)(slash - key), key);
        if (mkdirat(folder, above.text, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

status zarr_file_open(struct zarr_file *file, const char *key) {
    const int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_CREAT;
    file->path = zarr_path(file->store, key);
    file->descriptor = openat(file->folder, key, flags, 0666);
    if (file->descriptor < 0 && errno == ENOENT && make_folders_above(file->folder, key))
        file->descriptor = openat(file->folder, key, flags, 0666);
    if (file->descriptor < 0)
        return fail_run("cannot write %s: %s", file->path.text, strerror(errno));
    return STATUS_OK;
}

status zarr_file_write(const struct zarr_file *file, const void *data, int64_t bytes,
                       int64_t offset) {
    return file_write_at(file->descriptor, file->path.text, data, bytes, offset);
}

status zarr_file_end(const struct zarr_file *file, int64_t bytes) {
    if (lseek(file->descriptor, 0, SEEK_END) == bytes || ftruncate(file->descriptor, bytes) == 0)
        return STATUS_OK;
    return fail_run("cannot write %s: %s", file->path.text, strerror(errno));
}

status zarr_file_close(struct zarr_file *file, status so_far) {
    if (file->descriptor < 0)
        return so_far;
    /* The disk starts now, and not only at the final sync. */
    if (!so_far && file->will_sync)
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    const bool is_closed = close(file->descriptor) == 0;
    file->descriptor = -1;
    if (is_closed || so_far)
        return so_far;
    return fail_run("cannot write %s: %s", file->path.text, strerror(errno));
}
