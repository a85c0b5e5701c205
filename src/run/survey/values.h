/* Reads an excerpt of a scan, finds what marks its detector's gaps, and judges its values. */
#ifndef RUN_SURVEY_VALUES_H
#define RUN_SURVEY_VALUES_H

#include "io/scan/scan_file.h"
#include "run/engine/job.h"
#include "tomo/survey/thickness.h"

/* As scan_file_open. */
typedef status (*scan_opener)(struct observer *observer, const char *path,
                              const struct scan_request *request, struct scan_file *file);

struct values_request {
    const struct scan_request *scan; /* by which the file was opened */
    scan_opener open_again; /* NULL if the scan holds nothing that a request could pass over */
    int air_columns;        /* at each edge, by which each projection will be scaled; or 0 */
    bool leaves_gaps_out;   /* as a solver does; otherwise they are filled in */
};

/* On rank 0 only. */
struct value_findings {
    bool shaded_edges[2];  /* the first column is darker than the last; the other way round */
    bool covered_edges[2]; /* the sample covers the first column; the last one */
    bool covered_air[2];   /* it reaches into the columns of air at those edges */
    struct thickness thickness;
};

/* Collective. Refuses or warns of values that cannot be, and sets the scan's markers and its widest
 * gap. */
status values_check(const struct job *job, struct scan_file *file, struct values_request request,
                    struct value_findings *found);

#endif
