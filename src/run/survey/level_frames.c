#include "run/survey/level_frames.h"

#include "run/survey/row_reader.h"

#include <stdlib.h>

enum { PIXELS_AT_ONCE = 32 << 20 };

/* The frame's forms, for a band that starts at `first_row`. Level pixels are cos ρ as wide as real
 * ones, and 1/cos ρ as high. */
static struct level_frame frame_of(const struct scan *scan, double pivot, int64_t projection,
                                   int64_t first_row) {
    const struct shift shift = scan->shifts ? scan->shifts[projection] : (struct shift){0};
    const double central_row = (double)(scan->rows - 1) / 2 + scan->central_row_offset;
    const double squeeze = pow(cos(scan->roll), 2);
    const double lean = tan(scan->roll) * scan_pixel_aspect(scan);
    const double drop = -sin(scan->roll) * cos(scan->roll) / scan_pixel_aspect(scan);
    return (struct level_frame){
        .columns = (int)scan->columns,
        .column = {.per_column = (float)squeeze,
                   .per_row = (float)lean,
                   .offset = (float)(pivot * (1 - squeeze) - lean * central_row + shift.columns)},
        .row = {.per_column = (float)drop,
                .per_row = 1,
                .offset = (float)(shift.rows - drop * pivot - (double)first_row)}};
}

/* The real rows that the wanted ones cross, in any of the projections. */
static struct range rows_crossed(const struct scan *scan, const struct level_visit *visit,
                                 const int64_t *projections, int64_t count) {
    double top = INFINITY;
    double bottom = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        const struct pixel_form row = frame_of(scan, visit->pivot, projections[i], 0).row;
        const double drop = row.per_column * (double)(scan->columns - 1);
        top = fmin(top, row.offset + fmin(0, drop) + (double)visit->rows.start);
        bottom = fmax(bottom, row.offset + fmax(0, drop) + (double)(visit->rows.stop - 1));
    }
    return (struct range){.start = clamped((int64_t)floor(top), 0, scan->rows - 1),
                          .stop = clamped((int64_t)ceil(bottom), 0, scan->rows - 1) + 1};
}

static void correct_frame(const struct row_reader *reader, int frame, float *values) {
    const int64_t columns = reader->scan.columns;
#pragma omp parallel for num_threads(reader->threads)
    for (int row = 0; row < (int)reader->rows.count; row++) {
        memset(values + row * columns, 0, (size_t)columns * sizeof *values);
        row_reader_add(reader, frame, row, 1, values + row * columns);
    }
}

static status visit_frames(struct row_reader *reader, const struct level_visit *visit,
                           const int64_t *projections, int64_t count) {
    const int64_t pixels = reader->rows.count * reader->scan.columns;
    const int64_t at_once = divide_up(PIXELS_AT_ONCE, pixels);
    float *values = memory_zeroed(pixels, sizeof *values);
    if (!values)
        return fail_memory("finding the centre");
    status result = STATUS_OK;
    for (int64_t place = 0; place < count; place++) {
        if (place % at_once == 0)
            result = row_reader_load(reader, projections + place, smaller(at_once, count - place));
        if (result)
            break;
        correct_frame(reader, (int)(place % at_once), values);
        struct level_frame frame =
            frame_of(&reader->file->scan, visit->pivot, projections[place], reader->rows.start);
        frame.rows = (int)reader->rows.count;
        frame.values = values;
        visit->take(visit->context, place, &frame);
    }
    free(values);
    return result;
}

status level_frames_visit(const struct scan_file *file, const struct level_visit *visit,
                          const int64_t *projections, int64_t count, int threads) {
    assert(count > 0);
    const struct range rows = rows_crossed(&file->scan, visit, projections, count);
    const struct picks band = {.start = rows.start, .count = range_length(rows)};
    struct row_reader reader;
    status result = row_reader_open(file, band, (int)band.count, threads, &reader);
    if (!result)
        result = visit_frames(&reader, visit, projections, count);
    row_reader_close(&reader);
    return result;
}
