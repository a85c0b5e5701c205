#include "io/scan/steps/frame_record.h"

#include "io/hdf5/h5_items.h"

#include <stdlib.h>

/* Where a list of that length has the role's frame number `i`; −1 if it is not about them. */
static int64_t position_in_list(const struct scan_opening *opening, int64_t length,
                                enum frame_role role, int64_t i) {
    const struct scan_file *file = opening->file;
    if (length == 1)
        return 0;
    const bool is_keyed = role == ROLE_PROJECTION || !scan_request_gives(opening->request, role);
    const bool has_all_frames = length == stack_length(&file->stacks[role], AXIS_FRAME) ||
                                (is_keyed && length == opening->key_count);
    if (has_all_frames && file->lists[role][i] < length)
        return file->lists[role][i];
    if (role == ROLE_PROJECTION && length == file->all_projections)
        return file->taken_at[role][i];
    return -1;
}

struct frame_record frame_record_read(hid_t handle, const char *name) {
    struct frame_record record = {0};
    h5_read_numbers(handle, "", name, SCAN_MOST_FRAMES, &record.values, &record.length);
    return record;
}

void frame_record_free(struct frame_record *record) {
    free(record->values);
    *record = (struct frame_record){0};
}

struct spread frame_record_spread(const struct scan_opening *opening,
                                  const struct frame_record *record, enum frame_role role,
                                  struct range frames) {
    struct spread spread = {.least = INFINITY, .greatest = -INFINITY};
    const double *values = record->values;
    if (!values)
        return spread;
    double sum = 0;
    for (int64_t i = frames.start; i < frames.stop; i++) {
        const int64_t position = position_in_list(opening, record->length, role, i);
        if (position < 0 || !isfinite(values[position]))
            continue;
        spread.least = fmin(spread.least, values[position]);
        spread.greatest = fmax(spread.greatest, values[position]);
        sum += values[position];
        spread.count++;
    }
    spread.mean = sum / (double)larger(1, spread.count);
    return spread;
}

bool frame_record_pick(const struct scan_opening *opening, const struct frame_record *record,
                       double *values) {
    for (int64_t i = 0; i < opening->file->frames[ROLE_PROJECTION].count; i++) {
        const int64_t position = position_in_list(opening, record->length, ROLE_PROJECTION, i);
        if (position < 0 || !isfinite(record->values[position]))
            return false;
        values[i] = record->values[position];
    }
    return true;
}

double frame_record_travel(const struct scan_opening *opening, const char *name) {
    const struct scan_file *file = opening->file;
    struct frame_record record = frame_record_read(opening->handle, name);
    double travel = 0;
    for (int64_t time = file->times.start; time < file->times.stop; time++) {
        const struct spread spread =
            frame_record_spread(opening, &record, ROLE_PROJECTION, scan_file_time(file, time));
        if (spread.count > 0)
            travel = fmax(travel, spread.greatest - spread.least);
    }
    frame_record_free(&record);
    return travel;
}
