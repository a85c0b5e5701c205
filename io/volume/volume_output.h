/* A volume on its way to the disk, through whichever store. An unfinished one is taken up again, if
 * its ledger shows that it was made from the same input and settings. The calls are listed in the
 * order in which they come. */
#ifndef IO_VOLUME_VOLUME_OUTPUT_H
#define IO_VOLUME_VOLUME_OUTPUT_H

#include "io/file/name_list.h"
#include "io/volume/ledger.h"
#include "io/volume/store.h"

/* It points into itself, so it stays where it was named. */
struct volume_output {
    const struct volume_store *form;
    struct store store;
    struct output_request request;
    struct volume volume;
    struct claim claim;
    struct ledger ledger;
    struct signature signature;
    char *record_path;    /* NULL unless the record is a file of its own */
    uint64_t *checksums;  /* of each slice that this rank answers for; 0 for the others */
    int64_t stored_bytes; /* of compressed voxels, once they are published; else 0 */
    bool has_work;        /* that is worth keeping if the run fails */
};

/* Collective. Chooses the store, and names the work files. Finish the output even after failure. */
status volume_output_name(struct observer *observer, const struct ranks *ranks,
                          const struct output_request *request, struct volume_output *output);
/* On rank 0. Refuses a place that cannot be written, or where something is that must stay. */
status volume_output_check(const struct volume_output *output);

/* Collective. Locks the output. If it resumes, the volume gets its earlier range, and `checksums`
 * those of the ledger on all ranks. Otherwise it clears what is there, and checks for room. */
status volume_output_claim(struct volume_output *output, const struct volume *volume,
                           struct signature signature);
/* Collective. Makes the files that are not there, and reserves their space. */
status volume_output_create(struct volume_output *output, const struct record *record, int threads);
/* A slice as it is on the disk. Any thread may call, from now until finishing. */
status volume_output_read(const struct volume_output *output, int64_t slice, void *data);
/* Collective. Opens the files for writing; this rank will write the slices marked in `own`. */
status volume_output_start(struct volume_output *output, const unsigned char *own);

/* How to cut the voxels of that slice into pieces. Any thread may call. */
struct grain volume_output_grain(const struct volume_output *output, int64_t slice);
/* Enters the slices' checksums, which the caller has set, in the ledger. */
status volume_output_note(struct volume_output *output, struct range slices);
/* The piece lies within one grain's slices. Any thread may call; but if the form is collective, so
 * is this. */
status volume_output_write(const struct volume_output *output, const struct piece *piece);
/* For a store of chunks; see struct volume_store. The first is collective. */
void volume_output_place(struct volume_output *output, struct range chunks, const int64_t *starts);
status volume_output_write_chunks(const struct volume_output *output, struct range chunks,
                                  const void *data);

/* Collective. Ends the writing; if `so_far` is STATUS_OK, syncs. Gives the first failure. */
status volume_output_close(struct volume_output *output, status so_far, int threads);
/* Collective. Fails if the output's files or the inputs, which count on rank 0, were removed or
 * changed; otherwise gives `so_far`. Work from an input that changed is not kept. */
status volume_output_confirm(struct volume_output *output, status so_far,
                             const struct name_list *inputs);
/* Collective. If `so_far`, on which the ranks must agree, is STATUS_OK, gives the output its name.
 * Otherwise it keeps the work that was done, unless there is none or the input was bad. */
status volume_output_finish(struct volume_output *output, status so_far,
                            const struct record *record);

#endif
