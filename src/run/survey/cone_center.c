#include "run/survey/cone_center.h"

#include "run/survey/center_search.h"
#include "run/survey/lines.h"
#include "tomo/analytic/cone.h"

#include <stdlib.h>

enum { MOST_ROWS = 16, MOST_FRAMES = 1200, MOST_PIXELS = 16 << 20 };

/* Rebins about the estimate's centre, and replaces it. The parallel scan's values and angles go
 * behind those of the sample. */
static status search(struct observer *observer, const struct scan *sample, double source,
                     int threads, float *values, struct center_estimate *estimate) {
    const int64_t pixels = sample->frames[ROLE_PROJECTION] * sample->rows * sample->columns;
    const struct cone_shape shape = {
        .source = source, .rows = sample->rows, .columns = sample->columns};
    struct scan_file parallel = {
        .observer = observer, .scan = *sample, .columns = {.stop = sample->columns}};
    int64_t *count = &parallel.scan.frames[ROLE_PROJECTION];
    parallel.scan.angles = sample->angles + *count;
    status result = cone_make_parallel(&shape, sample, estimate->center, values, values + pixels,
                                       parallel.scan.angles, count);
    parallel.frames[ROLE_PROJECTION].count = *count;
    if (!result)
        result = stack_on_memory((char *)(values + pixels),
                                 (int64_t[]){*count, sample->rows, sample->columns}, SAMPLE_FLOAT32,
                                 &parallel.stacks[ROLE_PROJECTION]);
    if (!result)
        result = center_search(&parallel, threads, estimate);
    stack_close(&parallel.stacks[ROLE_PROJECTION]);
    return result;
}

status cone_center_search(const struct scan_file *file, int threads,
                          struct center_estimate *estimate) {
    const struct scan *scan = &file->scan;
    const int64_t count = smaller(scan->frames[ROLE_PROJECTION], MOST_FRAMES);
    const int64_t rows =
        clamped(MOST_PIXELS / (count * scan->columns), 1, smaller(MOST_ROWS, scan->rows));
    const double source = scan_source_pixels(scan);
    int64_t *frames = memory_zeroed(count, sizeof *frames);
    /* Each has room for the parallel scan behind the sample. */
    double *angles = memory_zeroed(2 * count, sizeof *angles);
    float *values = memory_zeroed(2 * count * rows * scan->columns, sizeof *values);
    const struct scan sample = {.rows = rows,
                                .columns = scan->columns,
                                .frames[ROLE_PROJECTION] = count,
                                .types[ROLE_PROJECTION] = SAMPLE_FLOAT32,
                                .kind = INPUT_ATTENUATION,
                                .angles = angles};
    status result = frames && angles && values ? STATUS_OK : fail_memory("finding the centre");
    for (int64_t i = 0; i < count && frames && angles; i++) {
        frames[i] = i * (scan->frames[ROLE_PROJECTION] - 1) / larger(1, count - 1);
        angles[i] = scan->angles[frames[i]];
    }
    const double above = (double)(scan->rows - rows) / 2 + scan->central_row_offset;
    const int64_t first_row = clamped((int64_t)floor(above), 0, scan->rows - rows);
    const struct lines central = lines_of_rows((struct range){first_row, first_row + rows});
    if (!result)
        result = lines_read(file, &central, frames, count, threads, values);
    estimate->center = (double)(scan->columns - 1) / 2;
    /* A wrong guess of the axis only turns the parallel scan as a whole, so two rounds are enough.
     */
    for (int round = 0; round < 2 && !result; round++)
        result = search(file->observer, &sample, source, threads, values, estimate);
    estimate->center += (double)file->columns.start;
    estimate->tilt = 0;
    free(values);
    free(angles);
    free(frames);
    return result;
}
