/* An output's way to its final name: the work is in <output>.partial, locked, until it is whole. An
 * output whose name ends in a slash is a folder of slices. */
#ifndef IO_CLAIM_H
#define IO_CLAIM_H

#include "core/status.h"

/* What the names of a folder's slices start and end with. */
#define SLICE_PREFIX "slice_"
#define SLICE_ENDING ".tif"

struct claim {
    const char *path;
    char *partial;
    int descriptor; /* holds the lock; −1 on the ranks that only write */
    bool overwrite;
    bool keeps_work; /* releasing the claim leaves the partial file */
};

/* Newly allocated; NULL when out of memory. */
char *claim_partial_path(const char *path);
/* Only names the partial file. Release the claim even after failure. */
status claim_name(const char *path, bool overwrite, struct claim *claim);
/* Refuses an existing output, unless it may be overwritten, and an unwritable place. */
status claim_check(const char *path, bool overwrite);
/* On one rank: creates and locks the partial file, or takes over one that a dead job left. */
status claim_take(struct claim *claim);
/* On that rank: empties the partial file. */
status claim_clear(const struct claim *claim);
/* On that rank: gives the partial file its final name. */
status claim_publish(struct claim *claim, bool sync);
/* Removes the partial file, if this rank took it and did not publish it. */
void claim_release(struct claim *claim);

#endif
