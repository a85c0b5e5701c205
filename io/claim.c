#include "io/claim.h"

#include "core/text.h"
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

status claim_name(const char *path, bool overwrite, struct claim *claim) {
    *claim = (struct claim){path, text_format("%s.partial", path), -1, overwrite};
    return claim->partial ? STATUS_OK : fail_memory("a path");
}

status claim_check(const char *path, bool overwrite) {
    struct stat about;
    const status result = path_check_writable(path, "output");
    if (!result && !overwrite && lstat(path, &about) == 0)
        return fail_input("the output %s already exists; --overwrite replaces it", path);
    return result;
}

status claim_take(struct claim *claim) {
    const int descriptor = open(claim->partial, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0)
        return fail_as(errno == ENOSPC || errno == EDQUOT ? STATUS_FAILED : STATUS_BAD_INPUT,
                       "cannot create %s: %s", claim->partial, strerror(errno));
    /* A file system without locks gives another error, and we go on unprotected. */
    const bool is_held = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    /* The other job may also have renamed the file between our opening and locking it. */
    struct stat opened;
    struct stat named;
    if (is_held || fstat(descriptor, &opened) != 0 || stat(claim->partial, &named) != 0 ||
        opened.st_ino != named.st_ino) {
        close(descriptor);
        return fail_input("another job is writing %s (it has locked %s)", claim->path,
                          claim->partial);
    }
    claim->descriptor = descriptor;
    return claim_check(claim->path, claim->overwrite);
}

status claim_publish(struct claim *claim, bool sync) {
    if (sync && fsync(claim->descriptor) != 0 && errno != EINVAL)
        return fail_run("cannot write %s: %s", claim->partial, strerror(errno));
    if (claim_check(claim->path, claim->overwrite))
        return STATUS_FAILED;
    if (rename(claim->partial, claim->path) != 0)
        return fail_run("cannot rename %s to %s: %s", claim->partial, claim->path, strerror(errno));
    char *folder = sync ? path_folder(claim->path) : NULL;
    if (folder)
        folder_sync(folder);
    free(folder);
    close(claim->descriptor);
    claim->descriptor = -1;
    return STATUS_OK;
}

void claim_release(struct claim *claim) {
    if (claim->partial && claim->descriptor >= 0) {
        unlink(claim->partial);
        close(claim->descriptor);
    }
    free(claim->partial);
    *claim = (struct claim){.descriptor = -1};
}
