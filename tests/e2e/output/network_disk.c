/* Preloaded, this makes a local disk behave as a network's does, and lets a test hold a job still.
 *
 * - flock locks all of the file's bytes, and so conflicts with fcntl's locks.
 * - With AS_NFS set, statfs says NFS. On ranks other than 0, a write to a work file that is also
 *   open for reading sends whole pages, as they were before any rank wrote to them.
 * - With STOP_AT=claim the process stops at its first flock, and with STOP_AT=slice when it enters
 *   its first slice in the ledger. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { PAGE = 4096, NFS_MAGIC = 0x6969 };

static void stop_once_at(const char *place) {
    static bool has_stopped;
    const char *wanted = getenv("STOP_AT");
    if (has_stopped || !wanted || strcmp(wanted, place) != 0)
        return;
    has_stopped = true;
    raise(SIGSTOP);
}

static bool has_in_name(int descriptor, const char *word) {
    char link[64];
    char name[PAGE] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, name, sizeof name - 1) > 0 && strstr(name, word);
}

static bool is_other_node(void) {
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    return getenv("AS_NFS") && rank && strcmp(rank, "0") != 0;
}

int flock(int descriptor, int operation) {
    stop_once_at("claim");
    struct flock whole = {.l_type = operation & LOCK_UN ? F_UNLCK : F_WRLCK};
    return fcntl(descriptor, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &whole);
}

int statfs(const char *path, struct statfs *about) {
    const int outcome = (int)syscall(SYS_statfs, path, about);
    if (outcome == 0 && getenv("AS_NFS"))
        about->f_type = NFS_MAGIC;
    return outcome;
}

int statfs64(const char *path, struct statfs64 *about) {
    return statfs(path, (struct statfs *)about);
}

ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off64_t offset) {
    static const char stale[PAGE];
    if (offset > 0 && has_in_name(descriptor, ".ledger"))
        stop_once_at("slice");
    if (is_other_node() && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR &&
        has_in_name(descriptor, ".partial")) {
        usleep(300000);
        syscall(SYS_pwrite64, descriptor, stale, offset % PAGE, offset - offset % PAGE);
    }
    return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}
