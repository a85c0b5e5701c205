#include "run/check/miniature_read.h"

#include "run/survey/lines.h"

#include <stdlib.h>

_Static_assert((int)MINIATURE_MOST_ROW_BIN <= (int)MOST_LINE_ROWS,
               "a binned row is read as a line");

/* Of the pixels that are read at once. */
enum { MOST_PIXELS = 2 << 20 };

/* A view, by its number in the scan, in which order they are read. */
struct listed_view {
    double projection;
    int view;
};

struct reading {
    const struct scan_file *file;
    int threads;
    struct miniature *miniature;
    struct listed_view *order;
    int64_t *projections; /* in that order */
};

static void bin_row(const float *row, int bin, int columns, float *binned) {
    for (int column = 0; column < columns; column++) {
        float sum = 0;
        for (int i = 0; i < bin; i++)
            sum += row[column * bin + i];
        binned[column] = sum / (float)bin;
    }
}

static status read_block(const struct reading *reading, struct range views, struct range rows) {
    const struct miniature *miniature = reading->miniature;
    const int64_t columns = reading->file->scan.columns;
    struct lines lines = {.count = (int)range_length(rows), .rows_each = miniature->row_bin};
    for (int i = 0; i < lines.count * lines.rows_each; i++)
        lines.rows[i] = miniature->kept_rows[rows.start + i / lines.rows_each] * lines.rows_each +
                        i % lines.rows_each;
    const int64_t count = range_length(views) * lines.count;
    float *values = memory_zeroed(count * columns, sizeof *values);
    if (!values)
        return fail_memory("the check");
    const status result = lines_read(reading->file, &lines, reading->projections + views.start,
                                     range_length(views), reading->threads, values);
    for (int64_t i = 0; i < count && !result; i++) {
        const int view = reading->order[views.start + i / lines.count].view;
        bin_row(values + i * columns, miniature->bin, miniature->columns,
                miniature_row(miniature, view, (int)(rows.start + i % lines.count)));
    }
    free(values);
    return result;
}

static status read_blocks(const struct reading *reading) {
    const struct miniature *miniature = reading->miniature;
    const struct range views = {0, miniature->views};
    const struct range rows = {0, miniature->rows};
    const int64_t frame =
        clamped(miniature->rows, 1, CENTER_MOST_LINES) * reading->file->scan.columns;
    const int64_t at_once = larger(reading->threads, MOST_PIXELS / frame);
    status result = STATUS_OK;
    for (int64_t i = 0; i < divide_up(views.stop, at_once) && !result; i++)
        for (int64_t j = 0; j < divide_up(rows.stop, CENTER_MOST_LINES) && !result; j++)
            result = read_block(reading, range_group(views, at_once, i),
                                range_group(rows, CENTER_MOST_LINES, j));
    return result;
}

status miniature_read(const struct scan_file *file, const struct miniature_request *request,
                      int threads, struct miniature *miniature) {
    status result = miniature_create(&file->scan, request, miniature);
    if (result)
        return result;
    const int views = miniature->views;
    /* The rows are wanted as they lie on the detector. Each trial applies its roll and shifts. */
    struct scan_file as_stored = *file;
    as_stored.scan.roll = 0;
    as_stored.scan.shifts = NULL;
    const struct reading reading = {.file = &as_stored,
                                    .threads = threads,
                                    .miniature = miniature,
                                    .order = memory_zeroed(views, sizeof *reading.order),
                                    .projections = memory_zeroed(views, sizeof(int64_t))};
    if (reading.order && reading.projections) {
        for (int view = 0; view < views; view++)
            reading.order[view] = (struct listed_view){
                .projection = (double)miniature->projections[view], .view = view};
        qsort(reading.order, (size_t)views, sizeof *reading.order, compare_doubles);
        for (int i = 0; i < views; i++)
            reading.projections[i] = (int64_t)reading.order[i].projection;
        result = read_blocks(&reading);
    } else {
        result = fail_memory("the check");
    }
    if (!result)
        miniature_remove_zingers(miniature);
    free(reading.order);
    free(reading.projections);
    return result;
}
