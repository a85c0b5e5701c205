/* Reads a few detector lines of some projections, and turns them into line integrals. The
 * lines are level: a scan's roll and shifts are undone (level_frames.h). Not collective. */
#ifndef RUN_SURVEY_LINES_H
#define RUN_SURVEY_LINES_H

#include "io/scan/scan_file.h"
#include "tomo/survey/center.h"

enum { MOST_LINE_ROWS = 4 };

/* A line is the mean of neighbouring rows, against the noise. */
struct lines {
    int count, rows_each;
    int64_t rows[CENTER_MOST_LINES * MOST_LINE_ROWS]; /* line after line */
};

/* Spread over a detector of so many rows. */
struct lines lines_spread(int64_t detector_rows);
/* One for each of up to CENTER_MOST_LINES rows. */
struct lines lines_of_rows(struct range rows);

/* `projections` count among those in use, and ascend. Gives [projection][line][column]; `values`
 * must be zeroed. */
status lines_read(const struct scan_file *file, const struct lines *lines,
                  const int64_t *projections, int64_t count, int threads, float *values);

#endif
