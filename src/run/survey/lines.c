#include "run/survey/lines.h"

#include "run/survey/level_frames.h"
#include "run/survey/row_reader.h"

#include <assert.h>

static int row_count(const struct lines *lines) {
    return lines->count * lines->rows_each;
}

struct lines lines_spread(int64_t detector_rows) {
    assert(detector_rows > 0);
    struct lines lines = {.rows_each = (int)clamped(detector_rows / 8, 1, MOST_LINE_ROWS)};
    lines.count = (int)smaller(CENTER_MOST_LINES, detector_rows / lines.rows_each);
    const int64_t unused = detector_rows - row_count(&lines);
    for (int i = 0; i < row_count(&lines); i++)
        lines.rows[i] = i + middle_of_share(unused, i / lines.rows_each, lines.count);
    return lines;
}

struct lines lines_of_rows(struct range rows) {
    assert(range_length(rows) <= CENTER_MOST_LINES);
    struct lines lines = {.count = (int)range_length(rows), .rows_each = 1};
    for (int i = 0; i < lines.count; i++)
        lines.rows[i] = rows.start + i;
    return lines;
}

struct reading {
    const struct lines *lines;
    int threads;
    float *values;
};

static void take_level_lines(void *context, int64_t place, const struct level_frame *frame) {
    const struct reading *reading = context;
    const struct lines *lines = reading->lines;
#pragma omp parallel for num_threads(reading->threads)
    for (int line = 0; line < lines->count; line++) {
        float *values = reading->values + (place * lines->count + line) * frame->columns;
        for (int row = line * lines->rows_each; row < (line + 1) * lines->rows_each; row++)
            for (int column = 0; column < frame->columns; column++)
                values[column] += level_frame_at(frame, (float)column, (float)lines->rows[row]) /
                                  (float)lines->rows_each;
    }
}

static void take_lines(const struct row_reader *reader, const struct lines *lines, int64_t count,
                       float *values) {
#pragma omp parallel for num_threads(reader->threads)
    for (int64_t target = 0; target < count * lines->count; target++) {
        const int first_row = (int)(target % lines->count) * lines->rows_each;
        for (int row = first_row; row < first_row + lines->rows_each; row++)
            row_reader_add(reader, (int)(target / lines->count), row, 1 / (float)lines->rows_each,
                           values + target * reader->scan.columns);
    }
}

status lines_read(const struct scan_file *file, const struct lines *lines,
                  const int64_t *projections, int64_t count, int threads, float *values) {
    assert(lines->count > 0);
    if (file->scan.roll != 0 || file->scan.shifts) {
        const struct level_visit visit = {
            .rows = {lines->rows[0], lines->rows[row_count(lines) - 1] + 1},
            .pivot = (double)(file->scan.columns - 1) / 2,
            .take = take_level_lines,
            .context = &(struct reading){.lines = lines, .threads = threads, .values = values}};
        return level_frames_visit(file, &visit, projections, count, threads);
    }
    struct row_reader reader;
    const struct picks rows = {.list = lines->rows, .count = row_count(lines)};
    status result = row_reader_open(file, rows, lines->rows_each, threads, &reader);
    if (!result)
        result = row_reader_load(&reader, projections, count);
    if (!result)
        take_lines(&reader, lines, count, values);
    row_reader_close(&reader);
    return result;
}
