/* A volume on its way to the disk, in whichever layout and by whichever route. */
#ifndef IO_VOLUME_OUTPUT_H
#define IO_VOLUME_OUTPUT_H

#include "io/bulk_file.h"
#include "io/claim.h"
#include "io/collective.h"
#include "io/parts.h"
#include "mpi/ranks.h"

enum layout { LAYOUT_SINGLE, LAYOUT_PARTS };
enum io_mode { IO_AUTO, IO_COLLECTIVE, IO_INDEPENDENT };

struct output_request {
    const char *path;
    bool overwrite, sync;
    int layout, io;
    const char *hints;
};

struct volume_output {
    const struct ranks *ranks;
    struct output_request request;
    struct volume volume;
    struct claim claim;
    bool is_collective;
    int64_t stripe; /* collective writes should start at multiples of it */
    struct parts parts;
    struct collective_file collective;
    struct bulk_file
        files[MOST_PARTS]; /* the one file, or the parts; open if this rank writes to it */
};

/* Collective. Checks the request and the place, and settles whether writing is collective. */
status volume_output_check(const struct ranks *ranks, const struct output_request *request,
                           bool *is_collective);

/* Collective. Creates the files and reserves their space. This rank will write `own` slices.
 * Finish it even after failure. */
status volume_output_open(const struct ranks *ranks, const struct output_request *request,
                          bool is_collective, const struct volume *volume,
                          const struct record *record, struct range own,
                          struct volume_output *output);

/* Where the piece that begins at byte `at` of the volume should end, for a writer that likes pieces
 * of `liked` bytes. A piece lies in one file, and is the work of one thread. */
int64_t volume_output_piece_end(const struct volume_output *output, int64_t at, int64_t liked);

/* Writes within one piece. Any thread may call; but if writing is collective, so is this. */
status volume_output_write(struct volume_output *output, int64_t at, const void *data,
                           int64_t bytes);

/* Collective. If `so_far`, on which the ranks must agree, is STATUS_OK, syncs and gives the output
 * its name. Otherwise, or if that fails, removes all that was written. */
status volume_output_finish(struct volume_output *output, status so_far, int threads);

#endif
