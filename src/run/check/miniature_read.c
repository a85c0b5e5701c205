#include "run/check/miniature_read.h"

#include "run/survey/row_reader.h"
#include "tomo/check/faulty_columns.h"

#include <stdlib.h>

/* What is read at once. Small buffers that are used again cost less than fresh pages. */
enum { MOST_ROWS = 48, MOST_VIEWS = 192, MOST_PIXELS = 4 << 20 };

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

static status read_views(const struct reading *reading, struct row_reader *reader, int first_row,
                         struct range views) {
    float *targets[MOST_VIEWS];
    for (int64_t i = views.start; i < views.stop; i++)
        targets[i - views.start] =
            miniature_row(reading->miniature, reading->order[i].view, first_row);
    const status result =
        row_reader_load(reader, reading->projections + views.start, range_length(views));
    return result ? result : row_reader_bin(reader, reading->miniature->bin, targets);
}

/* The rows are wanted as they lie on the detector. Each trial applies its roll and shifts. */
static status read_rows(const struct reading *reading, struct range kept) {
    const struct miniature *miniature = reading->miniature;
    const int each = miniature->row_bin;
    int64_t list[MOST_ROWS * MINIATURE_MOST_ROW_BIN];
    const struct picks rows = {.list = list, .count = range_length(kept) * each};
    for (int i = 0; i < rows.count; i++)
        list[i] = miniature->kept_rows[kept.start + i / each] * each + i % each;
    const struct range views = {0, miniature->views};
    const int64_t fitting = MOST_PIXELS / larger(1, rows.count * reading->file->scan.columns);
    const int64_t at_once = smaller(larger(fitting, reading->threads), MOST_VIEWS);

    struct row_reader reader;
    status result = row_reader_open(reading->file, rows, each, reading->threads, &reader);
    for (int64_t i = 0; i < divide_up(views.stop, at_once) && !result; i++)
        result = read_views(reading, &reader, (int)kept.start, range_group(views, at_once, i));
    row_reader_close(&reader);
    return result;
}

static status read_blocks(const struct reading *reading) {
    const struct range rows = {0, reading->miniature->rows};
    status result = STATUS_OK;
    for (int64_t i = 0; i < divide_up(rows.stop, MOST_ROWS) && !result; i++)
        result = read_rows(reading, range_group(rows, MOST_ROWS, i));
    return result;
}

status miniature_read(const struct scan_file *file, const struct miniature_request *request,
                      int threads, struct miniature *miniature) {
    status result = miniature_create(&file->scan, request, miniature);
    if (result)
        return result;
    const int views = miniature->views;
    const struct reading reading = {.file = file,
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
        result = faulty_columns_mend(miniature);
    if (!result)
        miniature_remove_zingers(miniature);
    free(reading.order);
    free(reading.projections);
    return result;
}
