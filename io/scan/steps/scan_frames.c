#include "io/scan/steps/scan_frames.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/hdf5/h5_stack.h"
#include "io/scan/layouts/scan_layout.h"
#include "io/scan/scan_file.h"
#include "io/scan/scan_opening.h"
#include "io/scan/steps/scan_axes.h"
#include "io/scan/steps/scan_images.h"
#include "io/scan/steps/scan_keys.h"
#include "io/scan/steps/scan_levels.h"
#include "io/scan/steps/scan_light.h"

#include <stdlib.h>

/* Adds a dataset to the role's frames. */
static status add_dataset(struct scan_opening *opening, const char *text, enum frame_role role) {
    struct place place;
    struct stack stack = {0};
    status result = place_open(opening, text, &place);
    if (!result)
        result = stack_open_with_holes(place.handle, place.path, place.name,
                                       scan_axes_have_time(opening, &place, role), &stack);
    if (!result) {
        free(stack.label);
        stack.label = strdup(text);
        result = stack.label ? scan_axes_set_order(opening, &place, role, &stack)
                             : fail_memory("a name");
    }
    place_close(&place);
    if (!result)
        return stack_append(&opening->file->stacks[role], &stack);
    stack_close(&stack);
    return result;
}

/* Keys are the user's, or the layout's unless those belong to other frames than the user's. */
static status read_keys(struct scan_opening *opening, struct image_keys *keys) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    const char *text = request->image_key ? request->image_key : opening->image_key;
    if (!*text)
        return STATUS_OK;
    const status result = image_keys_read(opening, text, keys);
    if (result)
        return result;
    const bool needs_no_keys = !request->image_key && request->frames[ROLE_PROJECTION] &&
                               scan_request_gives(request, ROLE_FLAT);
    if (needs_no_keys && keys->count != stack_length(&file->stacks[ROLE_PROJECTION], AXIS_FRAME)) {
        image_keys_free(keys);
        return STATUS_OK;
    }
    if (file->stacks[ROLE_PROJECTION].inner > 0)
        return fail_input("%s: frames with a time axis cannot also have the image key %s",
                          file->path, text);
    text_append(file->keys_origin, ORIGIN_SIZE, "%s", text);
    opening->key_count = keys->count;
    return image_keys_check(opening, keys);
}

/* Flats or darks that the user names may lie among another scan's frames. */
static status take_named(struct scan_opening *opening, const char *text, enum frame_role role) {
    struct scan_file *file = opening->file;
    struct image_keys keys = {0};
    status result = scan_take_all(file, role);
    if (!result)
        result = image_keys_read_beside(opening, text, &keys);
    if (!result && keys.values && keys.count == file->frames[role].count) {
        if (image_keys_count(&keys, role) > 0)
            result = image_keys_pick(&keys, role, false, file);
        else if (image_keys_count(&keys, ROLE_PROJECTION) < keys.count)
            result = fail_input("--%ss %s: its image_key marks no frame as a %s", role_name(role),
                                text, role_name(role));
    }
    image_keys_free(&keys);
    return result;
}

static status open_given(struct scan_opening *opening, enum frame_role role) {
    const char *text = opening->request->frames[role];
    const status result = add_dataset(opening, text, role);
    if (result)
        return fail_as(result, "--%ss: %s", role_name(role), status_message());
    return take_named(opening, text, role);
}

/* Acquisition software makes the dataset for darks whether or not any are then taken. */
static bool is_unused(const struct stack *stack) {
    const struct picks all = {.count = smaller(stack_length(stack, AXIS_FRAME), SCAN_MOST_FRAMES)};
    return stack->hole_count == 0 && stack_has_none_written(stack, &all);
}

/* The layout's own dataset, and for flats the one that was taken after the scan. */
static status open_own(struct scan_opening *opening, enum frame_role role) {
    struct scan_file *file = opening->file;
    struct stack *stack = &file->stacks[role];
    status result = add_dataset(opening, opening->frames[role], role);
    int64_t early = stack_length(stack, AXIS_FRAME);
    if (result || (role == ROLE_DARK && is_unused(stack)))
        return result;
    if (role == ROLE_FLAT && *opening->late_flats) {
        result = add_dataset(opening, opening->late_flats, role);
        char *label = result ? NULL : text_format("%s and %s", stack->label, opening->late_flats);
        if (label) {
            free(stack->label);
            stack->label = label;
        }
    } else if (early == 2 * opening->flats_at_each_end) {
        early /= 2;
    }
    if (!result)
        result = scan_take_all(file, role);
    for (int64_t i = early; role == ROLE_FLAT && !result && i < file->frames[role].count; i++)
        file->taken_at[role][i] = file->frames[ROLE_PROJECTION].count;
    return result;
}

/* The level is the plan's. Frames that were measured all the same, or copied in later, beat it. */
static status open_own_or_level(struct scan_opening *opening, enum frame_role role) {
    struct scan_file *file = opening->file;
    const double level = opening->levels[role];
    const bool has_frames = *opening->frames[role] && !open_own(opening, role) &&
                            file->frames[role].count > 0 &&
                            scan_light_is_measured(&file->stacks[role]);
    if (has_frames) {
        log_warning(
            file->observer,
            "%s records that no %ss were taken, yet %s has some, which are used; --%s-level %g "
            "takes the recorded level in their place",
            file->path, role_name(role), file->stacks[role].label,
            role == ROLE_FLAT ? "white" : "dark", level);
        return STATUS_OK;
    }
    stack_close(&file->stacks[role]);
    log_info(file->observer, "%s records that no %ss were taken, and the level %g in their place",
             file->path, role_name(role), level);
    return scan_open_level(file, role, level);
}

static status open_calibration(struct scan_opening *opening, const char *data,
                               const struct image_keys *keys, enum frame_role role) {
    struct scan_file *file = opening->file;
    if (opening->request->has_level[role])
        return scan_open_level(file, role, opening->request->levels[role]);
    if (scan_has_files(opening, role))
        return STATUS_OK;
    if (opening->request->frames[role])
        return open_given(opening, role);
    if (opening->levels[role] > 0 && image_keys_count(keys, role) == 0)
        return open_own_or_level(opening, role);
    if (image_keys_count(keys, role) > 0) {
        const status result = add_dataset(opening, data, role);
        memcpy(file->stacks[role].order, file->stacks[ROLE_PROJECTION].order,
               sizeof file->stacks[role].order);
        return result ? result : image_keys_pick(keys, role, true, file);
    }
    if (*opening->frames[role])
        return open_own(opening, role);
    return file->stacks[role].label ? scan_check_shape(file, role) : STATUS_OK;
}

status scan_open_frames(struct scan_opening *opening) {
    const struct scan_request *request = opening->request;
    struct scan_file *file = opening->file;
    const char *data = request->frames[ROLE_PROJECTION] ? request->frames[ROLE_PROJECTION]
                                                        : opening->frames[ROLE_PROJECTION];
    struct image_keys keys = {0};
    status result = STATUS_OK;
    if (!file->stacks[ROLE_PROJECTION].label && !scan_has_files(opening, ROLE_PROJECTION)) {
        result = add_dataset(opening, data, ROLE_PROJECTION);
        if (!result)
            result = scan_take_all(file, ROLE_PROJECTION);
        if (!result)
            result = read_keys(opening, &keys);
        if (!result && keys.values)
            result = image_keys_pick(&keys, ROLE_PROJECTION, true, file);
    }
    if (!result)
        result = scan_list_given_images(opening);
    if (!result)
        result = scan_open_images(opening);
    for (int role = ROLE_FLAT; role < ROLE_COUNT && !result && file->scan.kind == INPUT_COUNTS;
         role++)
        result = open_calibration(opening, data, &keys, (enum frame_role)role);
    image_keys_free(&keys);
    if (result || file->scan.kind != INPUT_COUNTS || file->frames[ROLE_FLAT].count > 0 ||
        opening->is_for_copy)
        return result;
    return fail_input("%s has no flats (%s); --flats says where they are, or --white-level N what "
                      "the open beam counts. If its projections are already "
                      "corrected, say so with --input-kind transmission (the open beam is 1) or "
                      "--input-kind attenuation",
                      file->path, opening->layout->flats_hint);
}
