/* How a batch outlives a scan that crashes it. That takes forks and signals, which belong to the
 * program, so the program hands these in. No call is collective. */
#ifndef RUN_BATCH_BATCH_GUARD_H
#define RUN_BATCH_BATCH_GUARD_H

#include "run/batch/batch_scan.h"

/* What a probe tries. */
enum probe_target {
    PROBE_KIND,   /* telling what kind of data the input holds */
    PROBE_GLANCE, /* what the search for scans looks at */
    PROBE_RECORD, /* reading the record of the output */
    PROBE_SCAN    /* all that a dry run does */
};

struct batch_guard {
    /* Fails if batch_try_target would crash or never end. */
    status (*probe)(enum probe_target target, const struct batch_scan *scan);
    /* The same for reading the record of an output, if that is there. */
    status (*probe_record)(const char *output);
    /* Until the watch ends, a crash of this process prints `message` and writes a line to the file
     * at `path`: `note` and the signal's name. A kill from outside does neither. The texts must
     * last as long. */
    void (*watch)(const char *path, const char *note, const char *message);
    void (*end_watch)(void);
};

#endif
