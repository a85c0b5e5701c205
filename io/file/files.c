#include "io/file/files.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/file/input_watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

static const int64_t longest_transfer = 512 * MEBIBYTE;

status file_open_unwatched(const char *path, int *descriptor, int64_t *bytes) {
    struct stat about;
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*descriptor < 0)
        return fail_input("cannot open %s: %s", path, strerror(errno));
    if (fstat(*descriptor, &about) != 0 || !S_ISREG(about.st_mode)) {
        close(*descriptor);
        return fail_input("%s is not a regular file", path);
    }
    *bytes = about.st_size;
    return STATUS_OK;
}

status file_open_regular(const char *path, int *descriptor, int64_t *bytes) {
    watch_note(path);
    return file_open_unwatched(path, descriptor, bytes);
}

status file_open_shared(const char *path, int access, int *descriptor) {
    *descriptor = open(path, access | O_CLOEXEC);
    if (*descriptor >= 0)
        return STATUS_OK;
    return fail_run("cannot open %s: %s%s", path, strerror(errno),
                    errno == ENOENT ? "; do all nodes share its folder?" : "");
}

bool file_is_at(int descriptor, const char *path) {
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void file_forget_pages(int descriptor, const char *path) {
    if (file_system_at(path) == FILE_SYSTEM_OTHER)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
}

status file_read_whole(const char *path, char **data, int64_t *bytes) {
    int descriptor = -1;
    *data = NULL;
    status result = file_open_regular(path, &descriptor, bytes);
    if (result)
        return result;
    *data = memory_zeroed(*bytes + 1, 1);
    result = *data ? file_read_at(descriptor, path, *data, *bytes, 0) : fail_memory(path);
    close(descriptor);
    return result;
}

status file_read_part(const char *path, void *data, int64_t bytes, int64_t offset) {
    int descriptor = -1;
    int64_t length = 0;
    status result = file_open_unwatched(path, &descriptor, &length);
    if (result)
        return result;
    result = file_read_at(descriptor, path, data, bytes, offset);
    close(descriptor);
    return result;
}

status file_write_part(const char *path, const void *data, int64_t bytes, int64_t offset,
                       bool sync) {
    return file_write_in(AT_FDCWD, path, data, bytes, offset, sync);
}

status file_write_in(int folder, const char *path, const void *data, int64_t bytes, int64_t offset,
                     bool sync) {
    const char *name = folder == AT_FDCWD ? path : path_name(path);
    const int descriptor = openat(folder, name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0)
        return fail_run("cannot write %s: %s", path, strerror(errno));
    status result = file_write_at(descriptor, path, data, bytes, offset);
    if (!result && sync && fdatasync(descriptor) != 0 && errno != EINVAL)
        result = fail_run("cannot write %s: %s", path, strerror(errno));
    if (close(descriptor) != 0 && !result)
        result = fail_run("cannot write %s: %s", path, strerror(errno));
    return result;
}

status file_read_at(int descriptor, const char *path, void *data, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got = pread(descriptor, (char *)data + done,
                                  (size_t)smaller(bytes - done, longest_transfer), offset + done);
        if (got == 0)
            return fail_input("%s is truncated: it has no byte %lld", path,
                              (long long)offset + done);
        if (got < 0 && errno != EINTR)
            return fail_run("cannot read %s: %s", path, strerror(errno));
        done += larger(got, 0);
    }
    return STATUS_OK;
}

status file_write_at(int descriptor, const char *path, const void *data, int64_t bytes,
                     int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t put = pwrite(descriptor, (const char *)data + done,
                                   (size_t)smaller(bytes - done, longest_transfer), offset + done);
        if (put == 0 || (put < 0 && errno != EINTR))
            return fail_run("cannot write %s: %s", path, strerror(put == 0 ? ENOSPC : errno));
        done += larger(put, 0);
    }
    return STATUS_OK;
}

status file_reserve(const char *path, int64_t file_bytes) {
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    const bool is_reserved = descriptor >= 0 && fallocate(descriptor, 0, 0, file_bytes) == 0;
    const int error = is_reserved ? 0 : errno;
    if (descriptor >= 0)
        close(descriptor);
    const bool is_unsupported = error == EOPNOTSUPP || error == ENOSYS || error == EINVAL;
    if (is_reserved || is_unsupported)
        return STATUS_OK;
    return fail_run("cannot reserve %s for %s: %s", text_from_bytes(file_bytes).text, path,
                    strerror(error));
}

status file_replace(const char *path, const void *data, size_t bytes) {
    const int folder_length = (int)(path_name(path) - path);
    char *temporary = text_format("%.*s.recon_mpi.%lx.%d", folder_length, path,
                                  (unsigned long)(1e9 * clock_seconds()), (int)getpid());
    if (!temporary)
        return fail_memory("a path");
    const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    status result = descriptor < 0 ? fail_run("cannot write %s: %s", path, strerror(errno))
                                   : file_write_at(descriptor, path, data, (int64_t)bytes, 0);
    if (descriptor >= 0 && close(descriptor) != 0 && !result)
        result = fail_run("cannot write %s: %s", path, strerror(errno));
    if (!result && rename(temporary, path) != 0)
        result = fail_run("cannot write %s: %s", path, strerror(errno));
    if (result && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    return result;
}

void path_sync(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

status folder_make(const char *folder) {
    char *path = text_format("%s/", folder);
    status result = path ? STATUS_OK : fail_memory("a path");
    for (char *slash = path ? strchr(path + 1, '/') : NULL; slash && !result;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int error = mkdir(path, 0777) == 0 ? 0 : errno;
        if (error && !path_is_folder(path))
            result = fail_as(error == ENOSPC || error == EDQUOT ? STATUS_FAILED : STATUS_BAD_INPUT,
                             "cannot make the folder %s: %s", path, strerror(error));
        *slash = '/';
    }
    free(path);
    return result;
}

status folder_list(const char *folder, struct name_list *names) {
    *names = (struct name_list){0};
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_input("cannot read the folder %s: %s", folder, strerror(errno));
    status result = STATUS_OK;
    for (const struct dirent *entry = readdir(listing); entry && !result; entry = readdir(listing))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            result = name_list_add(names, entry->d_name);
    closedir(listing);
    name_list_sort(names);
    return result;
}

void folder_remove(const char *folder, const char *prefix, const char *ending) {
    if (path_is_link(folder)) {
        unlink(folder);
        return;
    }
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (name_matches(entry->d_name, prefix, ending))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}

enum file_system file_system_from_magic(uint32_t magic) {
    switch (magic) {
    case 0x01021994: /* tmpfs */
        return FILE_SYSTEM_MEMORY;
    case 0xef53:     /* ext2, ext3, ext4 */
    case 0x58465342: /* XFS */
    case 0x794c7630: /* overlay */
        return FILE_SYSTEM_LOCAL;
    case 0x0bd00bd0: /* Lustre */
    case 0x47504653: /* GPFS */
    case 0x19830326: /* BeeGFS */
        return FILE_SYSTEM_PARALLEL;
    default:
        return FILE_SYSTEM_OTHER;
    }
}

enum file_system file_system_at(const char *path) {
    struct statfs about;
    return statfs(path, &about) == 0 ? file_system_from_magic((uint32_t)about.f_type)
                                     : FILE_SYSTEM_OTHER;
}
