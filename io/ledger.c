#include "io/ledger.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const uint64_t format = 0x3172656764656cU; /* "ledger1" */

struct sealed_head {
    struct ledger_head head;
    uint64_t seal;
};

static uint64_t seal_of(const struct ledger_head *head) {
    return hash_bytes(format, head, sizeof *head);
}

static int64_t entry_offset(int64_t slice) {
    return (int64_t)sizeof(struct sealed_head) + slice * (int64_t)sizeof(uint64_t);
}

status ledger_name(const char *output, struct ledger *ledger) {
    *ledger = (struct ledger){text_format("%.*s.ledger", path_bare_length(output), output), -1};
    return ledger->path ? STATUS_OK : fail_memory("a path");
}

bool ledger_read_head(const struct ledger *ledger, struct ledger_head *head) {
    struct sealed_head stored = {0};
    const bool is_there = !file_read_part(ledger->path, &stored, sizeof stored, 0);
    *head = stored.head;
    return is_there && stored.seal == seal_of(head);
}

void ledger_read_entries(const struct ledger *ledger, uint64_t *checksums, int64_t slices) {
    file_read_part(ledger->path, checksums, slices * (int64_t)sizeof *checksums, entry_offset(0));
}

/* Written out in full, so that a full disk cannot refuse an entry later. */
status ledger_create(const struct ledger *ledger, const struct ledger_head *head) {
    const struct sealed_head sealed = {*head, seal_of(head)};
    char *contents = memory_zeroed(entry_offset(head->slices), 1);
    if (!contents)
        return fail_memory("the ledger");
    memcpy(contents, &sealed, sizeof sealed);
    const status result =
        file_write_part(ledger->path, contents, entry_offset(head->slices), 0, false);
    free(contents);
    return result;
}

status ledger_open(struct ledger *ledger) {
    return file_open_shared(ledger->path, &ledger->descriptor);
}

status ledger_note(const struct ledger *ledger, struct range slices, const uint64_t *checksums) {
    return file_write_at(ledger->descriptor, ledger->path, checksums,
                         range_length(slices) * (int64_t)sizeof *checksums,
                         entry_offset(slices.start));
}

void ledger_remove(const struct ledger *ledger) {
    unlink(ledger->path);
}

void ledger_close(struct ledger *ledger) {
    if (ledger->path && ledger->descriptor >= 0)
        close(ledger->descriptor);
    free(ledger->path);
    *ledger = (struct ledger){0};
}
