/* An output's way to its final name: the work is in <output>.partial, locked, until it is whole. */
#ifndef IO_CLAIM_H
#define IO_CLAIM_H

#include "core/status.h"

struct claim {
    const char *path;
    char *partial;
    int descriptor; /* holds the lock; −1 on the ranks that only write */
    bool overwrite;
};

/* Only names the partial file. Release the claim even after failure. */
status claim_name(const char *path, bool overwrite, struct claim *claim);
/* Refuses an existing output, unless it may be overwritten, and an unwritable place. */
status claim_check(const char *path, bool overwrite);
/* On one rank: creates and locks the partial file, or takes over one that a dead job left. */
status claim_take(struct claim *claim);
/* On that rank: gives the partial file its final name. */
status claim_publish(struct claim *claim, bool sync);
/* Removes the partial file, if this rank took it and did not publish it. */
void claim_release(struct claim *claim);

#endif
