/* The scans of a batch: what each is asked to be, and the list of them. */
#ifndef RUN_BATCH_BATCH_SCAN_H
#define RUN_BATCH_BATCH_SCAN_H

#include "io/file/name_list.h"
#include "mpi/ranks.h"

/* It owns its texts, each of which is NULL if it has none. */
struct batch_scan {
    char *input, *output;
    /* From a manifest: */
    char *origin;                     /* its file and line */
    char *doubt;                      /* a warning about the row */
    struct name_list options, values; /* the row's cells, in pairs */

    /* These are not packed, and so stay on rank 0. */
    struct name_list remarks; /* in the order of the list's `remark_names` */
    char *stem;               /* of an output that the batch names: <stem>[_N]_rec<ending> */
    const char *ending;
    bool was_found; /* by searching a folder */
};

/* Zero it first. */
struct batch_scans {
    struct batch_scan *scans;
    int64_t count, room;
    struct name_list remark_names;
    struct name_list skipped,
        skip_reasons; /* what a search found but leaves, in pairs; on rank 0 */
};

/* True for a folder or a scanner's description, whose frames are in files of their own. */
bool batch_input_has_frames(const char *input);

/* Gives a scan whose output the batch names the name of that number, counted from 1. */
status batch_scan_name_output(struct batch_scan *scan, int64_t number);
/* Takes away a name that the batch gave. */
void batch_scan_forget_output(struct batch_scan *scan);
/* Adds to its text in that column, unless the text says so already. */
status batch_scan_add_remark(struct batch_scan *scan, int64_t column, const char *text);
/* A hash of its cells in any order; never 0. */
uint64_t batch_scan_hash_cells(const struct batch_scan *scan);
/* A hash of its input and of what it is asked to be, given a hash of the batch's settings. */
uint64_t batch_scan_request(const struct batch_scan *scan, uint64_t settings);
void batch_scan_free(struct batch_scan *scan);

/* Takes over the scan, even if it fails. One without an input counts as a want of memory. */
status batch_scans_add(struct batch_scans *list, struct batch_scan scan);
/* Notes that the path is skipped, with the status message as the reason. */
status batch_scans_skip(struct batch_scans *list, const char *path);
/* Takes out the scans that were freed. */
void batch_scans_close_gaps(struct batch_scans *list);
/* Scans as bytes, newly allocated; NULL when out of memory. */
char *batch_scans_pack(const struct batch_scan *scans, int64_t count, size_t *bytes);
/* Adds such scans to a list. */
status batch_scans_unpack(const char *packed, size_t bytes, struct batch_scans *list);
/* Collective. Gives every rank the list of rank 0. */
status batch_scans_share(const struct ranks *ranks, struct batch_scans *list);
void batch_scans_free(struct batch_scans *list);

#endif
