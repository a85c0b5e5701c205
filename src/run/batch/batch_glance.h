/* What the search for scans learns by opening one. No call is collective. */
#ifndef RUN_BATCH_BATCH_GLANCE_H
#define RUN_BATCH_BATCH_GLANCE_H

#include "run/batch/batch_guard.h"

struct scan_glance {
    int64_t projections; /* may be known even after failure */
    bool has_angles;
    /* A hash of the projections' size and of the first two's values in any order. So it
     * is the same for a converted or mirrored copy. */
    uint64_t likeness;
};

/* Fails if the input cannot be opened as a scan, even without flats. */
status batch_glance(const char *input, struct scan_glance *glance);
/* The same, but an input that would crash us is a failure too. */
status batch_glance_safely(const struct batch_guard *guard, const char *input,
                           struct scan_glance *glance);

#endif
