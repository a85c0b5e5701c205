/* Reads some rows of projections, and turns them into line integrals on the host. Not collective.
 */
#ifndef RUN_SURVEY_ROW_READER_H
#define RUN_SURVEY_ROW_READER_H

#include "core/memory.h"
#include "io/scan/scan_file.h"

struct row_reader {
    const struct scan_file *file;
    struct picks rows;
    int neighbours; /* the rows come in runs of so many */
    int threads;

    struct scan scan; /* of the frames that are read */
    struct scratch raw[ROLE_COUNT];
    float *dark, *open;
    float shadow;
    const int64_t *projections;
};

/* Reads the flats and darks. The list of rows is borrowed. Close it even after failure. */
status row_reader_open(const struct scan_file *file, struct picks rows, int neighbours, int threads,
                       struct row_reader *reader);
/* Replaces the projections that it holds. They count among those in use, ascend, and are borrowed.
 */
status row_reader_load(struct row_reader *reader, const int64_t *projections, int64_t count);
/* Adds one row times `weight` to `values`. `frame` and `row` count among those that it holds. Any
 * thread may call it. */
void row_reader_add(const struct row_reader *reader, int frame, int row, float weight,
                    float *values);
/* Makes a row of each run of neighbours, and a column of each `bin`, by their means. Each frame
 * that it holds goes to its place in `frames`, as [run][column]. */
status row_reader_bin(const struct row_reader *reader, int bin, float *const *frames);
void row_reader_close(struct row_reader *reader);

#endif
