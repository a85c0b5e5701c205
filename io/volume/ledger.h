/* <output>.ledger: what an unfinished volume is made from, and the checksum of each slice that was
 * computed. An entry does not say that its slice reached the disk; only reading it back does. So
 * entries and slices may be written, and lost, in any order. Of a volume in chunks it also has the
 * place of each, as the file itself gets its index only when it is whole.
 *
 * Locks on the ledger show who may still write to the volume. The volume's own file cannot carry
 * them, as MPI-IO locks that too. No call is collective. */
#ifndef IO_VOLUME_LEDGER_H
#define IO_VOLUME_LEDGER_H

#include "core/numbers.h"
#include "core/status.h"
#include "io/hdf5/chunk_tree.h"

/* Hashes of all that decides the volume. */
struct signature {
    uint64_t input, settings;
};

struct ledger_head {
    struct signature signature;
    double range[2], noise;
    int64_t slices, part_slices;
};

/* Zero it first. */
struct ledger {
    char *path;
    int descriptor;
    int64_t slices, chunks; /* set these before any entry is read or written */
};

/* Only names the file. Close the ledger even after failure. */
status ledger_name(const char *output, struct ledger *ledger);
/* False if there is no ledger, or its head is not whole. That of 0.1.1 reads as zeros, so it is
 * known as ours, and fits no job. */
bool ledger_read_head(const struct ledger *ledger, struct ledger_head *head);
/* Entries that were never written stay as they are. */
void ledger_read_entries(const struct ledger *ledger, uint64_t *checksums,
                         struct chunk_place *places);
enum ledger_users {
    LEDGER_UNUSED,
    LEDGER_HAS_STRAGGLERS, /* the job is dead, but some of its ranks are not */
    LEDGER_HAS_JOB
};

enum ledger_users ledger_find_users(const struct ledger *ledger);
bool ledger_is_there(const struct ledger *ledger);
/* Fails if a file of that name is there that is no ledger. */
status ledger_check_name(const struct ledger *ledger);

/* On rank 0: removes an earlier job's ledger. */
void ledger_discard(const struct ledger *ledger);
/* On rank 0: makes the ledger, or takes up the one that is there, and holds it for the job. */
status ledger_create(struct ledger *ledger, const struct ledger_head *head);
status ledger_take(struct ledger *ledger);
/* On every rank, before it writes to the volume. */
status ledger_join(struct ledger *ledger);
status ledger_note(const struct ledger *ledger, struct range slices, const uint64_t *checksums);
/* Any thread may call. */
status ledger_note_places(const struct ledger *ledger, struct range chunks,
                          const struct chunk_place *places);
/* On rank 0: removes the ledger, unless the name has come to be another job's. */
void ledger_remove(const struct ledger *ledger);
void ledger_close(struct ledger *ledger);

#endif
