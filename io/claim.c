#include "io/claim.h"

#include "core/text.h"
#include "io/files.h"
#include "io/name_list.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* NFS locks only what is open for writing, so a folder's lock is a file in it. */
#define FOLDER_LOCK ".lock"

struct path {
    char text[PATH_MAX];
};

static struct path beside(const char *path, const char *ending) {
    struct path named;
    snprintf(named.text, sizeof named.text, "%.*s%s", path_bare_length(path), path, ending);
    return named;
}

static struct path lock_path(const struct claim *claim) {
    return beside(claim->partial, path_is_folder_name(claim->path) ? "/" FOLDER_LOCK : "");
}

char *claim_partial_path(const char *path) {
    return strdup(beside(path, ".partial").text);
}

status claim_name(const char *path, bool overwrite, struct claim *claim) {
    *claim = (struct claim){path, claim_partial_path(path), -1, overwrite, false};
    return claim->partial ? STATUS_OK : fail_memory("a path");
}

/* The folder is replaced as a whole, so it may hold nothing but an earlier output. */
static status check_folder(const char *path, bool *exists) {
    struct name_list entries = {0};
    struct stat about;
    status result = path_check_writable(beside(path, ".json").text, "output's record");
    if (!result && lstat(beside(path, "").text, &about) == 0)
        result = S_ISDIR(about.st_mode)
                     ? folder_list(path, &entries)
                     : fail_input("cannot write the output %s: it is a file or a link", path);
    for (int64_t i = 0; i < entries.count && !result; i++)
        if (!name_matches(entries.names[i], SLICE_PREFIX, SLICE_ENDING) &&
            strcmp(entries.names[i], FOLDER_LOCK) != 0)
            result = fail_input("the output %s would be a folder of TIFF slices alone, but it "
                                "holds %s; name a new folder, or a file such as %svolume.h5",
                                path, entries.names[i], path);
    *exists = entries.count > 0;
    name_list_free(&entries);
    return result;
}

status claim_check(const char *path, bool overwrite) {
    struct stat about;
    bool exists = lstat(path, &about) == 0;
    const status result = path_is_folder_name(path) ? check_folder(path, &exists)
                                                    : path_check_writable(path, "output");
    if (!result && !overwrite && exists)
        return fail_input("the output %s already exists; --overwrite replaces it", path);
    return result;
}

status claim_take(struct claim *claim) {
    const struct path lock = lock_path(claim);
    if (path_is_folder_name(claim->path))
        mkdir(claim->partial, 0777);
    const int descriptor = open(lock.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0)
        return fail_as(errno == ENOSPC || errno == EDQUOT ? STATUS_FAILED : STATUS_BAD_INPUT,
                       "cannot create %s: %s", claim->partial, strerror(errno));
    /* A file system without locks gives another error, and we go on unprotected. */
    const bool is_held = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    /* The other job may also have renamed the file between our opening and locking it. */
    struct stat opened;
    struct stat named;
    if (is_held || fstat(descriptor, &opened) != 0 || stat(lock.text, &named) != 0 ||
        opened.st_ino != named.st_ino) {
        close(descriptor);
        return fail_input("another job is writing %s (it has locked %s)", claim->path,
                          claim->partial);
    }
    claim->descriptor = descriptor;
    return claim_check(claim->path, claim->overwrite);
}

status claim_clear(const struct claim *claim) {
    if (path_is_folder_name(claim->path))
        folder_remove(claim->partial, SLICE_PREFIX, SLICE_ENDING);
    return file_truncate(claim->descriptor, claim->partial);
}

/* A folder cannot be renamed over a full one, so the old one steps aside first. */
static int rename_folder(const struct claim *claim, const char *name) {
    const struct path old = beside(name, ".replaced");
    int outcome = rename(claim->partial, name);
    if (outcome != 0 && (errno == ENOTEMPTY || errno == EEXIST)) {
        folder_remove(old.text, SLICE_PREFIX, SLICE_ENDING);
        unlink(beside(name, "/" FOLDER_LOCK).text);
        outcome = rename(name, old.text) == 0 ? rename(claim->partial, name) : -1;
    }
    if (outcome == 0) {
        unlink(beside(name, "/" FOLDER_LOCK).text);
        folder_remove(old.text, SLICE_PREFIX, SLICE_ENDING);
    }
    return outcome;
}

status claim_publish(struct claim *claim, bool sync) {
    const bool is_folder = path_is_folder_name(claim->path);
    const struct path name = beside(claim->path, "");
    if (sync && fsync(claim->descriptor) != 0 && errno != EINVAL)
        return fail_run("cannot write %s: %s", claim->partial, strerror(errno));
    if (sync && is_folder)
        folder_sync(claim->partial);
    if (claim_check(claim->path, claim->overwrite))
        return STATUS_FAILED;
    if ((is_folder ? rename_folder(claim, name.text) : rename(claim->partial, name.text)) != 0)
        return fail_run("cannot rename %s to %s: %s", claim->partial, claim->path, strerror(errno));
    char *folder = sync ? path_folder(name.text) : NULL;
    if (folder)
        folder_sync(folder);
    free(folder);
    close(claim->descriptor);
    claim->descriptor = -1;
    return STATUS_OK;
}

void claim_release(struct claim *claim) {
    if (claim->partial && claim->descriptor >= 0) {
        if (!claim->keeps_work)
            unlink(lock_path(claim).text);
        if (!claim->keeps_work && path_is_folder_name(claim->path))
            folder_remove(claim->partial, SLICE_PREFIX, SLICE_ENDING);
        close(claim->descriptor);
    }
    free(claim->partial);
    *claim = (struct claim){.descriptor = -1};
}
