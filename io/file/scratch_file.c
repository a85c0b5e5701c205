/* What files.h does for scratch files, which the library needs too. */
#include "io/file/files.h"

#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

status file_open_scratch(const char *folder, int *descriptor) {
    *descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    char *name = *descriptor < 0 ? text_format("%s/.recon_mpi.XXXXXX", folder) : NULL;
    if (name) {
        *descriptor = mkostemp(name, O_CLOEXEC);
        if (*descriptor >= 0)
            unlink(name);
    }
    free(name);
    if (*descriptor < 0)
        return fail_run("cannot make a scratch file in %s: %s", folder, strerror(errno));
    return STATUS_OK;
}

status file_system_check_room(const char *path, int64_t bytes, const char *what) {
    struct statvfs about;
    if (statvfs(path, &about) != 0 || about.f_blocks == 0)
        return STATUS_OK;
    const int64_t room = checked_product((int64_t)about.f_bavail, (int64_t)about.f_frsize);
    if (room >= bytes)
        return STATUS_OK;
    return fail_run("not enough space for %s: it needs %s, and the disk has %s free", what,
                    text_from_bytes(bytes).text, text_from_bytes(room).text);
}
