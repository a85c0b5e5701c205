#include "io/scan/scan_file.h"

#include "core/observer.h"
#include "core/text.h"

#include <assert.h>
#include <stdlib.h>

status scan_make_list(struct scan_file *file, enum frame_role role, int64_t count) {
    free(file->lists[role]);
    free(file->taken_at[role]);
    file->lists[role] = memory_zeroed(count, sizeof(int64_t));
    file->taken_at[role] = memory_zeroed(count, sizeof(int64_t));
    file->frames[role] = (struct picks){.list = file->lists[role], .count = count};
    return file->lists[role] && file->taken_at[role] ? STATUS_OK
                                                     : fail_memory("the list of frames");
}

status scan_check_shape(const struct scan_file *file, enum frame_role role) {
    static const int64_t limits[] = {SCAN_MOST_FRAMES, SCAN_MOST_ROWS, SCAN_MOST_COLUMNS};
    static const char *const nouns[] = {"frames", "rows", "columns"};
    const struct stack *stack = &file->stacks[role];
    const struct stack *projections = &file->stacks[ROLE_PROJECTION];
    for (int axis = AXIS_FRAME; axis <= AXIS_COLUMN; axis++) {
        const int64_t length = stack_length(stack, (enum stack_axis)axis);
        if (length > limits[axis])
            return fail_input("%s: %s has %lld %s; the limit is %lld", file->path, stack->label,
                              (long long)length, nouns[axis], (long long)limits[axis]);
        if (length == 0)
            return fail_input("%s: %s has no %s", file->path, stack->label, nouns[axis]);
    }
    if (stack_length(stack, AXIS_ROW) == stack_length(projections, AXIS_ROW) &&
        stack_length(stack, AXIS_COLUMN) == stack_length(projections, AXIS_COLUMN))
        return STATUS_OK;
    return fail_input(
        "%s: the %ss in %s have the shape %lld x %lld, but the projections have %lld x %lld",
        file->path, role_name(role), stack->label, (long long)stack_length(stack, AXIS_ROW),
        (long long)stack_length(stack, AXIS_COLUMN), (long long)stack_length(projections, AXIS_ROW),
        (long long)stack_length(projections, AXIS_COLUMN));
}

status scan_take_all(struct scan_file *file, enum frame_role role) {
    status result = scan_check_shape(file, role);
    const int64_t count = stack_length(&file->stacks[role], AXIS_FRAME);
    if (!result)
        result = scan_make_list(file, role, count);
    for (int64_t i = 0; i < count && !result; i++)
        file->lists[role][i] = i;
    return result;
}

status scan_choose_range(struct range asked, int64_t length, const char *option,
                         struct range *chosen) {
    *chosen = (struct range){.start = asked.start, .stop = asked.stop > 0 ? asked.stop : length};
    if (chosen->start < length && chosen->stop <= length)
        return STATUS_OK;
    return fail_input("--%s reaches %lld, but the scan has %lld %s (0:%lld)", option,
                      (long long)larger(chosen->start + 1, asked.stop), (long long)length, option,
                      (long long)length);
}

status scan_file_refuse_aborted(const struct scan_file *file, int64_t good, const char *fault) {
    assert(good >= 0 && good < file->frames[ROLE_PROJECTION].count);
    const long long first = file->projections.start;
    const long long stop = file->taken_at[ROLE_PROJECTION][good];
    char rescue[96] = "";
    const long long inner = file->stacks[ROLE_PROJECTION].inner;
    if (inner > 0 && stop >= inner)
        text_append(rescue, sizeof rescue, " --times 0:%lld takes the times before it",
                    stop / inner);
    else if (good > 0)
        text_append(rescue, sizeof rescue, " --projections %lld:%lld takes the %lld before it",
                    first, stop, stop - first);
    return fail_input("%s: projection %lld of %s %s; was the scan aborted?%s", file->path, stop,
                      file->stacks[ROLE_PROJECTION].label, fault, rescue);
}

/* Flats that were taken together are a series; beyond the most series, neighbours are merged. Gives
 * the time of each, as the number of a projection. */
static void group_flats(struct scan_file *file, double *times) {
    struct scan *scan = &file->scan;
    const int64_t *taken_at = file->taken_at[ROLE_FLAT];
    const int64_t count = scan->frames[ROLE_FLAT];
    int64_t groups = 0;
    for (int64_t i = 0; i < count; i++)
        groups += i + 1 == count || taken_at[i + 1] != taken_at[i];
    const int64_t merged = larger(1, divide_up(groups, SCAN_MOST_FLAT_SERIES));
    double sum = 0;
    scan->flat_series = 0;
    for (int64_t i = 0, first = 0, ended = 0; i < count; i++) {
        sum += fmin(fmax((double)taken_at[i] - 0.5, 0), (double)file->all_projections - 1);
        const bool is_last = i + 1 == count;
        const bool ends_group = is_last || taken_at[i + 1] != taken_at[i];
        ended += ends_group;
        const bool ends_series = is_last || (ends_group && ended % merged == 0);
        if (!ends_series)
            continue;
        times[scan->flat_series] = sum / (double)(i + 1 - first);
        scan->flat_stops[scan->flat_series++] = (int32_t)(i + 1);
        first = i + 1;
        sum = 0;
    }
}

void scan_file_update(struct scan_file *file) {
    struct scan *scan = &file->scan;
    for (int role = 0; role < ROLE_COUNT; role++) {
        scan->frames[role] = file->frames[role].count;
        scan->types[role] = file->stacks[role].type;
    }
    double times[SCAN_MOST_FLAT_SERIES] = {0};
    group_flats(file, times);
    for (int64_t i = 0, series = 0; i < scan->frames[ROLE_PROJECTION] && scan->flat_series > 1;
         i++) {
        const double time = (double)file->taken_at[ROLE_PROJECTION][i];
        while (series + 2 < scan->flat_series && time > times[series + 1])
            series++;
        const double share = (time - times[series]) / fmax(times[series + 1] - times[series], 0.5);
        scan->flat_mix[i] = (float)((double)series + fmin(fmax(share, 0), 1));
    }
}

void scan_file_leave_out(struct scan_file *file, enum frame_role role, const unsigned char *marks) {
    int64_t kept = 0;
    for (int64_t i = 0; i < file->frames[role].count; i++) {
        if (marks[i])
            continue;
        file->lists[role][kept] = file->lists[role][i];
        file->taken_at[role][kept] = file->taken_at[role][i];
        if (role == ROLE_PROJECTION)
            scan_move_projection(&file->scan, i, kept);
        kept++;
    }
    file->frames[role].count = kept;
    scan_file_update(file);
}

void scan_file_close(struct scan_file *file) {
    for (int role = 0; role < ROLE_COUNT; role++) {
        stack_close(&file->stacks[role]);
        free(file->lists[role]);
        free(file->taken_at[role]);
    }
    name_list_free(&file->other_files);
    scan_free_lists(&file->scan);
    *file = (struct scan_file){0};
}

struct range scan_file_time(const struct scan_file *file, int64_t time) {
    assert(time >= 0);
    const struct picks taken = {.list = file->taken_at[ROLE_PROJECTION],
                                .count = file->frames[ROLE_PROJECTION].count};
    if (file->time_length == 0)
        return (struct range){.start = 0, .stop = taken.count};
    const int64_t first = file->time_origin + time * file->time_length;
    return (struct range){.start = picks_below(&taken, first),
                          .stop = picks_below(&taken, first + file->time_length)};
}

struct scan_file scan_file_part(const struct scan_file *file, struct range frames) {
    assert(frames.start >= 0 && frames.stop <= file->frames[ROLE_PROJECTION].count);
    struct scan_file part = *file;
    part.frames[ROLE_PROJECTION] =
        picks_part(&file->frames[ROLE_PROJECTION], frames.start, range_length(frames));
    part.lists[ROLE_PROJECTION] += frames.start;
    part.taken_at[ROLE_PROJECTION] += frames.start;
    part.scan = scan_part(&file->scan, frames);
    return part;
}

status scan_file_check_times(const struct scan_file *file) {
    for (int64_t time = 0; time < file->times.stop && file->time_length > 0; time++) {
        const struct range frames = scan_file_time(file, time);
        bool differ = false;
        for (int64_t i = frames.start; i < frames.stop; i++)
            differ |= file->scan.angles[i] != file->scan.angles[frames.start];
        if (!differ)
            return fail_input("%s: time %lld has no two projections at different angles",
                              file->path, (long long)time);
    }
    return STATUS_OK;
}

void scan_file_keep_times(struct scan_file *file, struct range times) {
    const struct range kept = {.start = scan_file_time(file, times.start).start,
                               .stop = scan_file_time(file, times.stop - 1).stop};
    for (int64_t i = 0; i < range_length(kept); i++) {
        file->lists[ROLE_PROJECTION][i] = file->lists[ROLE_PROJECTION][kept.start + i];
        file->taken_at[ROLE_PROJECTION][i] = file->taken_at[ROLE_PROJECTION][kept.start + i];
        scan_move_projection(&file->scan, kept.start + i, i);
    }
    file->scan.frames[ROLE_PROJECTION] = file->frames[ROLE_PROJECTION].count = range_length(kept);
    file->times = times;
}
