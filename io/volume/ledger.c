#include "io/volume/ledger.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/file/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const uint64_t format = 0x3172656764656cU; /* "ledger1" */

/* The bytes that are locked: one by rank 0 alone, and one by all ranks together. */
enum { JOB_BYTE, WRITERS_BYTE };

struct sealed_head {
    struct ledger_head head;
    uint64_t seal;
};

static uint64_t seal_of(const struct ledger_head *head) {
    return hash_bytes(format, head, sizeof *head);
}

static int64_t place_offset(int64_t chunk) {
    return (int64_t)sizeof(struct sealed_head) + chunk * (int64_t)sizeof(struct chunk_place);
}

static int64_t entry_offset(const struct ledger *ledger, int64_t slice) {
    return place_offset(ledger->chunks) + slice * (int64_t)sizeof(uint64_t);
}

status ledger_name(const char *output, struct ledger *ledger) {
    *ledger = (struct ledger){.path = text_format("%.*s.ledger", path_bare_length(output), output),
                              .descriptor = -1};
    return ledger->path ? STATUS_OK : fail_memory("a path");
}

/* Its head was shorter. */
static bool is_of_first_release(const struct ledger *ledger) {
    struct {
        char head[48];
        uint64_t seal;
    } stored;
    return !file_read_part(ledger->path, &stored, sizeof stored, 0) &&
           stored.seal == hash_bytes(format, stored.head, sizeof stored.head);
}

bool ledger_read_head(const struct ledger *ledger, struct ledger_head *head) {
    struct sealed_head stored = {0};
    const bool is_there = !file_read_part(ledger->path, &stored, sizeof stored, 0);
    *head = stored.head;
    if (is_there && stored.seal == seal_of(head))
        return true;
    *head = (struct ledger_head){0};
    return is_of_first_release(ledger);
}

void ledger_read_entries(const struct ledger *ledger, uint64_t *checksums,
                         struct chunk_place *places) {
    file_read_part(ledger->path, checksums, ledger->slices * (int64_t)sizeof *checksums,
                   entry_offset(ledger, 0));
    file_read_part(ledger->path, places, ledger->chunks * (int64_t)sizeof *places, place_offset(0));
}

static struct flock lock_on(int byte, short type) {
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static bool is_locked(int descriptor, int byte) {
    struct flock lock = lock_on(byte, F_WRLCK);
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* On a file system without locks we go on unprotected. */
static status open_and_lock(struct ledger *ledger, struct flock lock) {
    const status result = ledger->descriptor < 0
                              ? file_open_shared(ledger->path, O_RDWR, &ledger->descriptor)
                              : STATUS_OK;
    if (!result)
        fcntl(ledger->descriptor, F_OFD_SETLK, &lock);
    return result;
}

enum ledger_users ledger_find_users(const struct ledger *ledger) {
    const int descriptor = open(ledger->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return LEDGER_UNUSED;
    enum ledger_users users = LEDGER_UNUSED;
    if (is_locked(descriptor, JOB_BYTE))
        users = LEDGER_HAS_JOB;
    else if (is_locked(descriptor, WRITERS_BYTE))
        users = LEDGER_HAS_STRAGGLERS;
    close(descriptor);
    return users;
}

bool ledger_is_there(const struct ledger *ledger) {
    return access(ledger->path, F_OK) == 0;
}

/* A crash may leave a ledger empty, or full of zeros. */
status ledger_check_name(const struct ledger *ledger) {
    struct ledger_head head;
    char first = 0;
    if (path_is_special(ledger->path))
        return fail_input("the output's work file %s is not a regular file", ledger->path);
    file_read_part(ledger->path, &first, 1, 0);
    if (first == 0 || ledger_read_head(ledger, &head))
        return STATUS_OK;
    return fail_input("the output's work file %s would replace a file that recon_mpi did not "
                      "write; move that, or name another output",
                      ledger->path);
}

void ledger_discard(const struct ledger *ledger) {
    unlink(ledger->path);
}

/* Written out in full, so that a full disk cannot refuse an entry later. */
status ledger_create(struct ledger *ledger, const struct ledger_head *head) {
    const struct sealed_head sealed = {.head = *head, .seal = seal_of(head)};
    const int64_t bytes = entry_offset(ledger, ledger->slices);
    char *contents = memory_zeroed(bytes, 1);
    if (!contents)
        return fail_memory("the ledger");
    memcpy(contents, &sealed, sizeof sealed);
    const status result = file_write_part(ledger->path, contents, bytes, 0, false);
    free(contents);
    if (result)
        ledger_discard(ledger);
    return result ? result : ledger_take(ledger);
}

status ledger_take(struct ledger *ledger) {
    return open_and_lock(ledger, lock_on(JOB_BYTE, F_WRLCK));
}

status ledger_join(struct ledger *ledger) {
    return open_and_lock(ledger, lock_on(WRITERS_BYTE, F_RDLCK));
}

status ledger_note(const struct ledger *ledger, struct range slices, const uint64_t *checksums) {
    return file_write_at(ledger->descriptor, ledger->path, checksums,
                         range_length(slices) * (int64_t)sizeof *checksums,
                         entry_offset(ledger, slices.start));
}

status ledger_note_places(const struct ledger *ledger, struct range chunks,
                          const struct chunk_place *places) {
    return file_write_at(ledger->descriptor, ledger->path, places,
                         range_length(chunks) * (int64_t)sizeof *places,
                         place_offset(chunks.start));
}

void ledger_remove(const struct ledger *ledger) {
    if (file_is_at(ledger->descriptor, ledger->path))
        unlink(ledger->path);
}

void ledger_close(struct ledger *ledger) {
    if (ledger->path && ledger->descriptor >= 0)
        close(ledger->descriptor);
    free(ledger->path);
    *ledger = (struct ledger){0};
}
