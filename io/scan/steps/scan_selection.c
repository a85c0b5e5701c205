#include "io/scan/steps/scan_selection.h"

#include "core/memory.h"
#include "core/observer.h"
#include "core/text.h"
#include "io/scan/scan_file.h"

/* Projections × columns: one sinogram must fit a device, and its samples a 32-bit index. */
static const int64_t most_sinogram_pixels = (int64_t)1 << 29;

/* `window` is the projections that are taken of each time. */
static status cut_into_times(const struct scan_request *request, struct scan_file *file,
                             struct range *window, int64_t *times) {
    const int64_t along_axis = file->stacks[ROLE_PROJECTION].inner;
    const int64_t each = request->time_series;
    if (along_axis > 0 && each > 0)
        return fail_input("--time-series does not apply to %s, which has a time axis",
                          file->stacks[ROLE_PROJECTION].label);
    if (along_axis == 0 && each == 0 && (request->times.start > 0 || request->times.stop > 0))
        return fail_input("--times needs a time series: --time-series N, or a time axis, as in "
                          "--axes time:theta:y:x");
    const status result =
        scan_choose_range(request->projections, along_axis > 0 ? along_axis : file->all_projections,
                          "projections", &file->projections);
    if (result)
        return result;
    file->time_length = larger(along_axis, each);
    if (each == 0) {
        *window = file->projections;
        *times = along_axis > 0 ? file->all_projections / along_axis : 1;
        return STATUS_OK;
    }
    const int64_t count = range_length(file->projections);
    if (each > count)
        return fail_input("--time-series %lld is more than the %lld projections in use",
                          (long long)each, (long long)count);
    if (count % each > 0)
        log_warning(file->observer, "leaving out the last %s, which do not fill a time of %lld",
                    text_counted(count % each, "projection").text, (long long)each);
    file->time_origin = file->projections.start;
    *window = (struct range){.start = 0, .stop = each};
    *times = count / each;
    return STATUS_OK;
}

static status choose_projections(const struct scan_request *request, struct scan_file *file) {
    struct range window = {0};
    int64_t times = 0;
    file->all_projections = file->frames[ROLE_PROJECTION].count;
    status result = cut_into_times(request, file, &window, &times);
    if (!result)
        result = scan_choose_range(request->times, times, "times", &file->times);
    if (result)
        return result;
    int64_t count = 0;
    for (int64_t time = 0; time < file->times.stop; time++) {
        for (int64_t i = window.start; i < window.stop; i++, count++) {
            const int64_t projection = file->time_origin + time * file->time_length + i;
            file->lists[ROLE_PROJECTION][count] = file->lists[ROLE_PROJECTION][projection];
            file->taken_at[ROLE_PROJECTION][count] = projection;
        }
    }
    file->frames[ROLE_PROJECTION].count = count;
    return STATUS_OK;
}

static status choose_part(const struct scan_request *request, struct scan_file *file) {
    struct scan *scan = &file->scan;
    scan->rows = stack_length(&file->stacks[ROLE_PROJECTION], AXIS_ROW);
    file->detector_columns = stack_length(&file->stacks[ROLE_PROJECTION], AXIS_COLUMN);
    status result = scan_choose_range(request->rows, scan->rows, "rows", &file->rows);
    if (!result)
        result =
            scan_choose_range(request->columns, file->detector_columns, "columns", &file->columns);
    if (!result)
        result = choose_projections(request, file);
    if (result)
        return result;
    const int64_t count = range_length(scan_file_time(file, 0));
    scan->columns = range_length(file->columns);
    if (scan->columns * count > most_sinogram_pixels)
        return fail_input("%s: a sinogram of %lld x %lld is over the limit of %lld pixels",
                          file->path, (long long)count, (long long)scan->columns,
                          (long long)most_sinogram_pixels);
    scan->flat_mix = memory_zeroed(file->frames[ROLE_PROJECTION].count, sizeof *scan->flat_mix);
    return scan->flat_mix ? STATUS_OK : fail_memory("the list of frames");
}

/* Flats and darks that an aborted scan never got to are dropped, once the user says where it ends.
 */
static status check_written(const struct scan_request *request, struct scan_file *file,
                            enum frame_role role) {
    const struct stack *stack = &file->stacks[role];
    struct picks *frames = &file->frames[role];
    const int64_t good = stack_first_unwritten(stack, frames);
    if (good == frames->count)
        return STATUS_OK;
    const char *cause = stack_hole_at(stack, picks_at(frames, good));
    char fault[ORIGIN_SIZE] = "";
    text_append(fault, sizeof fault, "%s%s",
                cause ? "cannot be read: it is in a virtual dataset, and " : "was never written",
                cause ? cause : "");
    if (role == ROLE_PROJECTION)
        return scan_file_refuse_aborted(file, good, fault);
    const struct picks rest = picks_part(frames, good, frames->count - good);
    const bool is_tail = stack_has_none_written(stack, &rest);
    /* Darks that were planned among the frames, and never taken. */
    const bool is_unused = role == ROLE_DARK && good == 0 && !cause && !request->frames[role];
    if (is_tail && (is_unused || (good > 0 && request->projections.stop > 0))) {
        if (good > 0)
            log_warning(file->observer, "using only the first %s: the next %s",
                        text_counted(good, role_name(role)).text, fault);
        frames->count = good;
        return STATUS_OK;
    }
    char rescue[96] = "";
    if (is_tail && good > 0)
        text_append(
            rescue, sizeof rescue, ", and --projections %lld:%lld goes on with the %lld before it",
            (long long)file->projections.start, (long long)file->projections.stop, (long long)good);
    return fail_input("%s: %s %lld of %s %s; was the scan aborted? --%ss names others%s",
                      file->path, role_name(role), (long long)good, stack->label, fault,
                      role_name(role), rescue);
}

status scan_select(const struct scan_request *request, struct scan_file *file) {
    status result = choose_part(request, file);
    for (int role = 0; role < ROLE_COUNT && !result && !request->is_for_shape; role++)
        result = check_written(request, file, (enum frame_role)role);
    return result;
}
