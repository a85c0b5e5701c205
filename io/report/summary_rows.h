/* The scans of a batch, as its summary lists them. */
#ifndef IO_REPORT_SUMMARY_ROWS_H
#define IO_REPORT_SUMMARY_ROWS_H

#include "io/report/summary_entry.h"

struct summary_row {
    const char *input, *output;
    const char *skip_reason;         /* of what a search found but leaves, which has no entry */
    uint64_t request;                /* an entry for another request leaves the scan pending */
    const struct name_list *remarks; /* in the order of their names; the last may be missing */
    struct summary_entry entry;      /* only while the summary is being written */
};

struct summary_rows {
    struct summary_row *rows;
    int64_t count;
    const struct name_list *remark_names; /* the columns that manifests bring */
};

static inline const char *summary_row_remark(const struct summary_row *row, int64_t column) {
    return column < row->remarks->count ? row->remarks->names[column] : "";
}

#endif
