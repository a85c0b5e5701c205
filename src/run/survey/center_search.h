/* Finds the rotation axis of a parallel beam from a small part of its scan. Not collective. */
#ifndef RUN_SURVEY_CENTER_SEARCH_H
#define RUN_SURVEY_CENTER_SEARCH_H

#include "io/scan/scan_file.h"
#include "tomo/survey/center.h"

/* The lines that it reads are spread over the whole detector, whichever rows were asked for, so any
 * rows give the same slices as the whole run. The centre is a column of the full detector. */
status center_search(const struct scan_file *file, int threads, struct center_estimate *estimate);

enum { CENTER_MOST_PAIRS = 256 };

/* Lines, made from a projection, that the opposite projection shows mirrored about the axis. */
struct center_source {
    int lines, most_pairs;
    /* As lines_read. */
    status (*read)(const void *self, const int64_t *projections, int64_t count, float *values);
    const void *self;
};

/* The same from other lines than the detector's. The tilt is from the first line to the last. */
status center_search_in(const struct scan_file *file, const struct center_source *source,
                        int threads, struct center_estimate *estimate);

#endif
