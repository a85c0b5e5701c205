/* What the files of `recon_mpi batch` share. A scan is a JSON object with `input` and `output` and,
 * from a manifest, `cells` (options and their texts) and `origin` (the file and line). Once shared,
 * it has a `request`: a hash of what it is asked to be. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/commands.h"

enum scan_outcome { SCAN_DONE, SCAN_SKIPPED, SCAN_FAILED, SCAN_STOPPED };

struct batch {
    struct job *job;
    const struct arguments *arguments;
    json_t *scans;
    int64_t own_count; /* this shard's */
    int64_t outcomes[SCAN_STOPPED + 1];
};

/* The shard's scans are spread over the list, so that a run of large ones is shared. */
static inline const json_t *batch_scan(const struct batch *batch, int64_t number) {
    const int64_t *shard = batch->job->settings->batch.shard;
    return json_array_get(batch->scans, (size_t)(shard[0] + number * shard[1]));
}

/* batch_share.c. Collective: sets the scans and their count. */
status batch_share_list(struct batch *batch);
/* A scan as bytes, newly allocated or NULL, and back again, as a new reference. */
char *batch_pack_scan(const json_t *scan, size_t *bytes);
json_t *batch_unpack_scan(const char *packed, size_t bytes);

/* batch_probe.c. Fails if opening the scan would crash or never end. Without an output, it only
 * looks at the kind. */
status batch_probe(const json_t *scan);

struct trial {
    bool is_done;
    int64_t bytes; /* of the output that is still to make */
};

/* batch_dry_run.c. Checks a scan as far as can be without reading its frames. */
status batch_try_scan(const struct arguments *batch, const json_t *scan, struct trial *trial);
/* On one rank. */
status batch_dry_run(const struct batch *batch);

/* batch_manifest.c. Adds the manifest's rows to the list. */
status batch_read_manifest(const char *path, json_t *scans);

/* batch_list.c. Every scan of every shard, with its output; a new reference, even after failure. */
status batch_list(const struct arguments *arguments, json_t **scans);

/* batch_scan.c. The scan's own arguments: its cells, and those of the batch's options that fit its
 * `kind`. They borrow from both. Free them even after failure. */
status batch_arguments(const struct arguments *batch, const json_t *scan, unsigned *kind,
                       struct arguments *own);
/* Sets `is_done` if the output is there, from this input with these settings, and then gives its
 * record to the entry. Fails if it is there otherwise, and may not be overwritten. */
status batch_check_output(const struct arguments *own, unsigned kind, const json_t *scan,
                          json_t *entry, bool *is_done);

/* Collective over `group`, with the device, threads and memory of the batch's job. Saves the scan's
 * entry, and leaves the words for the log as the status message. */
enum scan_outcome batch_run_scan(const struct job *batch_job, const struct ranks *group,
                                 const struct arguments *batch, const json_t *scan);

#endif
