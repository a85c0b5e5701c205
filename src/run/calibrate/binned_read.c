#include "run/calibrate/binned_read.h"

#include "run/survey/row_reader.h"

#include <stdlib.h>

enum { MOST_FRAMES_AT_ONCE = 64 };

struct reading {
    const struct binned_scan *binned;
    int threads;
    int rows_each; /* that are read of a bin */
    int64_t *rows, *projections;
    struct row_reader reader;
};

/* The middle half of a bin's rows tells as much of where things are, and is read in half the time.
 */
static int rows_of_a_bin(int row_bin) {
    return row_bin - 2 * (row_bin / 4);
}

static status read_frames(struct reading *reading, struct range frames) {
    const struct binned_scan *binned = reading->binned;
    const int count = (int)range_length(frames);
    const status result =
        row_reader_load(&reading->reader, reading->projections + frames.start, count);
    if (result)
        return result;
    float *targets[MOST_FRAMES_AT_ONCE];
    for (int i = 0; i < count; i++)
        targets[i] = binned->values + grid_place(binned->grid, 0, 0, (int)frames.start + i);
    return row_reader_bin(&reading->reader, binned->bin, targets);
}

static status read_all(const struct scan_file *file, const struct budget *budget,
                       struct reading *reading) {
    const struct binned_scan *binned = reading->binned;
    const int each = reading->rows_each;
    const struct picks rows = {.list = reading->rows, .count = (int64_t)binned->grid.rows * each};
    for (int64_t i = 0; i < rows.count; i++)
        reading->rows[i] = i / each * binned->row_bin + (binned->row_bin - each) / 2 + i % each;
    const struct range all = {0, binned->grid.frames};
    for (int64_t i = 0; i < all.stop; i++)
        reading->projections[i] = i;
    const int64_t frame_bytes =
        rows.count * file->scan.columns * sample_bytes(file->scan.types[ROLE_PROJECTION]);
    const int64_t group =
        clamped(budget_host_left(budget) / 2 / frame_bytes, 1, MOST_FRAMES_AT_ONCE);

    status result = row_reader_open(file, rows, each, reading->threads, &reading->reader);
    for (int64_t number = 0; number < divide_up(all.stop, group) && !result; number++)
        result = stop_is_requested(file->observer)
                     ? stop_now()
                     : read_frames(reading, range_group(all, group, number));
    row_reader_close(&reading->reader);
    return result;
}

status binned_scan_read(const struct scan_file *file, const struct budget *budget, int threads,
                        struct binned_scan *binned) {
    binned->values = memory_map(binned_scan_bytes(binned));
    struct reading reading = {.binned = binned,
                              .threads = threads,
                              .rows_each = rows_of_a_bin(binned->row_bin),
                              .rows = memory_zeroed(file->scan.rows, sizeof(int64_t)),
                              .projections = memory_zeroed(binned->grid.frames, sizeof(int64_t))};
    const bool has_room = binned->values && reading.rows && reading.projections;
    const status result = has_room ? read_all(file, budget, &reading) : fail_memory("calibrating");
    free(reading.rows);
    free(reading.projections);
    return result;
}
