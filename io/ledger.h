/* <output>.ledger: what an unfinished volume is made from, and the checksum of each slice that was
 * computed. An entry does not say that its slice reached the disk; only reading it back does. So
 * entries and slices may be written, and lost, in any order. */
#ifndef IO_LEDGER_H
#define IO_LEDGER_H

#include "core/numbers.h"
#include "core/status.h"

/* Hashes of all that decides the volume. */
struct signature {
    uint64_t input, settings;
};

struct ledger_head {
    struct signature signature;
    double range[2];
    int64_t slices, part_slices;
};

/* Zero it first. */
struct ledger {
    char *path;
    int descriptor;
};

/* Only names the file. Close the ledger even after failure. */
status ledger_name(const char *output, struct ledger *ledger);
/* False if there is no ledger, or its head is not whole. */
bool ledger_read_head(const struct ledger *ledger, struct ledger_head *head);
/* Entries that were never written stay as they are. */
void ledger_read_entries(const struct ledger *ledger, uint64_t *checksums, int64_t slices);
status ledger_create(const struct ledger *ledger, const struct ledger_head *head);
status ledger_open(struct ledger *ledger);
status ledger_note(const struct ledger *ledger, struct range slices, const uint64_t *checksums);
void ledger_remove(const struct ledger *ledger);
void ledger_close(struct ledger *ledger);

#endif
