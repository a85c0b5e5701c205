/* What holds for a scan of any layout: limits, matching shapes, the user's choices. */
#include "io/scan_file.h"

#include "core/log.h"
#include "core/text.h"
#include "io/angle_list.h"
#include "io/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Projections × columns: one sinogram must fit a device, and its samples a 32-bit index. */
static const int64_t most_sinogram_pixels = (int64_t)1 << 29;

bool stack_order_from_text(const char *text, int rank, int order[3]) {
    int found[3] = {-1, -1, -1};
    int axis = 3 - rank;
    for (text += strspn(text, ":, "); *text && axis < 3; text += strspn(text, ":, ")) {
        const size_t length = strcspn(text, ":, ");
        if (strncasecmp(text, "theta", 5) == 0)
            found[AXIS_FRAME] = axis;
        else if (length == 1 && strchr("yY", *text))
            found[AXIS_ROW] = axis;
        else if (length == 1 && strchr("xX", *text))
            found[AXIS_COLUMN] = axis;
        text += length;
        axis++;
    }
    if (rank == 2 && found[AXIS_ROW] < 0)
        found[AXIS_ROW] = 0;
    if (*text || found[AXIS_FRAME] < 0 || found[AXIS_ROW] < 0 || found[AXIS_COLUMN] < 0)
        return false;
    memcpy(order, found, sizeof found);
    return true;
}

static status check_shape(const struct scan_file *file, enum frame_role role) {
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

static status choose_range(struct range asked, int64_t length, const char *option,
                           struct range *chosen) {
    *chosen = (struct range){asked.start, asked.stop > 0 ? asked.stop : length};
    if (chosen->start < length && chosen->stop <= length)
        return STATUS_OK;
    return fail_input("--%s reaches %lld, but the scan has %lld %s (0:%lld)", option,
                      (long long)larger(chosen->start + 1, asked.stop), (long long)length, option,
                      (long long)length);
}

/* Acquisition software makes the dataset for darks whether or not any are then taken. */
static bool is_unused(const struct stack *stack) {
    const int64_t count = smaller(stack_length(stack, AXIS_FRAME), SCAN_MOST_FRAMES);
    for (int64_t frame = 0; frame < count; frame++)
        if (stack_first_unwritten(stack, &(struct picks){NULL, frame, 1}) > 0)
            return false;
    return true;
}

static status describe_frames(const struct scan_request *request, struct scan_file *file) {
    struct scan *scan = &file->scan;
    const struct stack *projections = &file->stacks[ROLE_PROJECTION];
    status result = STATUS_OK;
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        const struct stack *stack = &file->stacks[role];
        if (!stack->label || (role == ROLE_DARK && is_unused(stack)))
            continue;
        result = check_shape(file, (enum frame_role)role);
        file->frames[role] = (struct picks){.count = stack_length(stack, AXIS_FRAME)};
        scan->types[role] = stack->type;
    }
    struct range chosen = {0, 0};
    scan->rows = stack_length(projections, AXIS_ROW);
    file->detector_columns = stack_length(projections, AXIS_COLUMN);
    if (!result)
        result = choose_range(request->rows, scan->rows, "rows", &file->rows);
    if (!result)
        result = choose_range(request->columns, file->detector_columns, "columns", &file->columns);
    if (!result)
        result = choose_range(request->projections, file->frames[ROLE_PROJECTION].count,
                              "projections", &chosen);
    if (result)
        return result;
    file->frames[ROLE_PROJECTION] = (struct picks){NULL, chosen.start, range_length(chosen)};
    scan->columns = range_length(file->columns);
    for (int role = 0; role < ROLE_COUNT; role++)
        scan->frames[role] = file->frames[role].count;
    if (scan->columns * range_length(chosen) > most_sinogram_pixels)
        return fail_input("%s: a sinogram of %lld x %lld is over the limit of %lld pixels",
                          file->path, (long long)range_length(chosen), (long long)scan->columns,
                          (long long)most_sinogram_pixels);
    return STATUS_OK;
}

static status check_written(const struct scan_file *file) {
    for (int role = 0; role < ROLE_COUNT; role++) {
        const struct picks *frames = &file->frames[role];
        const int64_t good = stack_first_unwritten(&file->stacks[role], frames);
        if (good == frames->count)
            continue;
        char rescue[96] = "";
        if (role == ROLE_PROJECTION && good > 0)
            snprintf(rescue, sizeof rescue, " --projections %lld:%lld takes the %lld before it",
                     (long long)frames->start, (long long)frames->start + good, (long long)good);
        return fail_input("%s: %s %lld of %s was never written; was the scan aborted?%s",
                          file->path, role_name((enum frame_role)role),
                          (long long)picks_at(frames, good), file->stacks[role].label, rescue);
    }
    return STATUS_OK;
}

static status settle_angles(const struct scan_request *request, struct scan_file *file,
                            int64_t count) {
    struct scan *scan = &file->scan;
    const int64_t projections = stack_length(&file->stacks[ROLE_PROJECTION], AXIS_FRAME);
    if (!scan->angles) {
        char assumed[64];
        snprintf(assumed, sizeof assumed, "0:%.17g", 180 - 180 / (double)projections);
        const status result = angle_list_read(request->angles ? request->angles : assumed,
                                              projections, &scan->angles, &count);
        if (result)
            return result;
        if (request->angles)
            snprintf(file->angles_origin, ORIGIN_SIZE, "--angles %s", request->angles);
        else
            snprintf(file->angles_origin, ORIGIN_SIZE, "assumed");
        if (!request->angles)
            log_warning(
                "%s has no angles: assuming an even half turn that stops one step short of 180 "
                "degrees. If it did not, give --angles FIRST:LAST",
                file->path);
    }
    if (count != projections)
        return fail_input("%s has %lld projections but %lld angles (%s)", file->path,
                          (long long)projections, (long long)count, file->angles_origin);
    bool differ = false;
    for (int64_t i = 0; i < scan->frames[ROLE_PROJECTION]; i++) {
        const int64_t frame = picks_at(&file->frames[ROLE_PROJECTION], i);
        scan->angles[i] = scan->angles[frame];
        if (!(fabs(scan->angles[i]) < 1e9))
            return fail_input("%s: angle %lld (%s) is not a finite number", file->path,
                              (long long)frame, file->angles_origin);
        differ |= scan->angles[i] != scan->angles[0];
    }
    return differ ? STATUS_OK
                  : fail_input("%s: all projections have the same angle, %g degrees (%s); --angles "
                               "FIRST:LAST gives others",
                               file->path, scan->angles[0] * 180 / PI, file->angles_origin);
}

status scan_file_open(const char *path, const struct scan_request *request,
                      struct scan_file *file) {
    *file = (struct scan_file){
        .path = path,
        .scan = {.kind = (enum input_kind)request->kind, .pixel_size = request->pixel_size}};
    if (request->pixel_size > 0)
        snprintf(file->pixel_size_origin, ORIGIN_SIZE, "--pixel-size");
    hid_t handle;
    int64_t angle_count = 0;
    status result = h5_open_file(path, &handle);
    if (!result)
        result = dxchange_read(handle, request, file, &angle_count);
    h5_close(handle);
    if (!result)
        result = describe_frames(request, file);
    if (!result)
        result = settle_angles(request, file, angle_count);
    if (!result)
        result = check_written(file);
    if (!result && file->scan.kind == INPUT_COUNTS && file->scan.frames[ROLE_DARK] == 0)
        log_warning("%s has no darks; taking them as 0", path);
    return result;
}

void scan_file_close(struct scan_file *file) {
    for (int role = 0; role < ROLE_COUNT; role++)
        stack_close(&file->stacks[role]);
    free(file->scan.angles);
    file->scan.angles = NULL;
}

bool scan_file_uses(const struct scan_file *file, const char *path) {
    bool uses = path_same(file->path, path);
    for (int role = 0; role < ROLE_COUNT; role++) {
        const struct stack *stack = &file->stacks[role];
        for (int64_t i = 0; i < stack->source_count && !uses; i++)
            uses = path_same(stack->sources[i].path, path);
        for (int64_t i = 0; i < stack->hidden_count && !uses; i++)
            uses = path_same(stack->hidden[i].path, path);
    }
    return uses;
}
