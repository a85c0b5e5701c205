#include "io/scan/steps/scan_images.h"

#include "core/text.h"
#include "io/file/paths.h"
#include "io/frames/files/fits.h"
#include "io/frames/files/series.h"
#include "io/frames/stack_read.h"
#include "io/scan/folder/frame_names.h"
#include "io/scan/steps/scan_axes.h"
#include "io/scan/steps/scan_light.h"

#include <stdlib.h>

static status blame_option(const struct scan_opening *opening, enum frame_role role,
                           status result) {
    if (!result || role == ROLE_PROJECTION || !opening->request->frames[role])
        return result;
    return fail_as(result, "--%ss: %s", role_name(role), status_message());
}

/* As flat_before_1 and flat_after_1 are, but not flat_1 and dark_1. */
static bool are_of_a_kind(const char *a, const char *b) {
    if (series_is_same(a, b))
        return true;
    const struct name_meaning first = path_meaning_of(a, "");
    const struct name_meaning second = path_meaning_of(b, "");
    return first.role != ROLE_PROJECTION && first.role == second.role &&
           first.other_words == second.other_words && first.is_derived == second.is_derived;
}

static status list_given(const char *text, struct role_files *role) {
    struct name_list *names = &role->files.names;
    text_append(role->label, sizeof role->label, "%s", text);
    const status result = frame_files_list(text, names);
    if (!result && names->count == 0)
        return frame_files_refuse_none(text);
    for (int64_t i = 1; i < names->count && !result; i++)
        if (!are_of_a_kind(names->names[0], names->names[i]))
            return fail_input("%s and %s do not belong to one series; pick files with a quoted "
                              "pattern such as 'scan/flat_*.tif'",
                              names->names[0], names->names[i]);
    return result;
}

status scan_list_given_images(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    for (enum frame_role role = ROLE_FLAT; role < ROLE_COUNT; role++) {
        if (request->kind != INPUT_COUNTS || scan_request_gives(request, role))
            role_files_free(&opening->files[role]);
        if (!request->frames[role] || scan_names_dataset(opening, role))
            continue;
        const status result = list_given(request->frames[role], &opening->files[role]);
        if (result)
            return blame_option(opening, role, result);
    }
    return STATUS_OK;
}

/* `last` is the remark that was made before, which is not repeated. */
static void make_remarks(struct observer *observer, const struct frame_files *files,
                         const char **last) {
    for (int64_t i = 0; i < files->names.count; i++) {
        for (int64_t k = 0; k < files->images[i].count; k++) {
            const char *remark = files->images[i].list[k].remark;
            if (!*remark || strcmp(remark, *last) == 0)
                continue;
            log_warning(observer, "%s %s", files->names.names[i], remark);
            *last = remark;
        }
    }
}

static void place_in_time(const struct role_files *role, int64_t projections, int64_t *taken_at) {
    for (int64_t i = 0; i < role->files.names.count; i++)
        for (int64_t left = frame_files_count(&role->files.images[i]); left > 0; left--)
            *taken_at++ = smaller(role->taken_at[i], projections);
}

static status open_role(struct scan_opening *opening, enum frame_role role, bool inverts) {
    struct scan_file *file = opening->file;
    const struct role_files *own = &opening->files[role];
    struct stack *stack = &file->stacks[role];
    status result = frame_files_stack(&own->files, inverts, stack);
    stack->label = strdup(*own->label ? own->label : own->files.names.names[0]);
    if (!stack->label)
        return fail_memory("a name");
    if (!result)
        result = scan_axes_order_images(opening, role, stack);
    if (!result)
        result = scan_take_all(file, role);
    if (!result && role == ROLE_PROJECTION && file->frames[role].count < 2)
        return fail_input("%s has 1 projection besides flats and darks; a scan needs at least 2. "
                          "Give the folder of all its frames, or a quoted pattern",
                          file->path);
    if (!result && own->taken_at && stack->order[AXIS_FRAME] == 0)
        place_in_time(own, file->frames[ROLE_PROJECTION].count, file->taken_at[role]);
    return result;
}

static status read_divided(const struct stack *stack, int64_t count, double divisor,
                           float *values) {
    const struct picks picks[3] = {{.count = 1},
                                   {.count = stack_length(stack, AXIS_ROW)},
                                   {.count = stack_length(stack, AXIS_COLUMN)}};
    struct reader reader = {0};
    void *pixels = memory_zeroed(count, (size_t)sample_bytes(stack->type));
    const status result =
        pixels ? stack_read(stack, picks, &reader, pixels) : fail_memory("a frame");
    for (int64_t i = 0; i < count && !result; i++)
        values[i] = (float)(sample_load(stack->type, pixels, i) / divisor);
    reader_free(&reader);
    free(pixels);
    return result;
}

/* Puts the mean of its exposures in the place of a dark that is their sum. */
static status divide_dark(struct scan_opening *opening) {
    struct scan_file *file = opening->file;
    struct stack *stack = &file->stacks[ROLE_DARK];
    const char *path = opening->files[ROLE_DARK].files.names.names[0];
    const int64_t shape[3] = {1, stack_length(stack, AXIS_ROW), stack_length(stack, AXIS_COLUMN)};
    float *mean = memory_zeroed(shape[1] * shape[2], sizeof *mean);
    status result = mean ? name_list_add(&file->other_files, path) : fail_memory("a frame");
    if (!result)
        result = read_divided(stack, shape[1] * shape[2], (double)opening->summed_darks, mean);
    if (result) {
        free(mean);
        return result;
    }
    log_info(file->observer,
             "%s is recorded as the sum of %lld exposures, and is divided by that; --darks takes "
             "it as it is",
             path, (long long)opening->summed_darks);
    stack_close(stack);
    result = stack_adopt_memory((char *)mean, shape, SAMPLE_FLOAT32, stack);
    if (result)
        return result;
    free(stack->label);
    stack->label = strdup(path);
    return stack->label ? STATUS_OK : fail_memory("a name");
}

status scan_open_images(struct scan_opening *opening) {
    struct observer *observer = opening->file->observer;
    const char *last_remark = "";
    for (enum frame_role role = ROLE_PROJECTION; role < ROLE_COUNT; role++) {
        struct frame_files *files = &opening->files[role].files;
        const bool turns = !opening->request->has_flip;
        const status result = opening->headers
                                  ? shared_headers_describe(opening->headers, files, turns)
                                  : frame_files_describe(files, turns);
        if (result)
            return blame_option(opening, role, result);
        make_remarks(observer, files, &last_remark);
    }
    const bool inverts = scan_light_is_inverted(opening);
    status result = STATUS_OK;
    for (enum frame_role role = ROLE_PROJECTION; role < ROLE_COUNT && !result; role++)
        if (scan_has_files(opening, role))
            result = open_role(opening, role, inverts);
    if (!result && opening->summed_darks > 1 && opening->file->frames[ROLE_DARK].count == 1)
        result = divide_dark(opening);
    if (!result && scan_has_files(opening, ROLE_PROJECTION) && !opening->request->has_flip &&
        image_format_of(opening->files[ROLE_PROJECTION].files.names.names[0]) == &fits_format)
        log_info(observer,
                 "row 0 is the first that the FITS files store, which viewers draw at the "
                 "bottom; --flip rows makes it the last");
    return result;
}
