#include "api/array_scan.h"

#include "api/array_geometry.h"
#include "core/text.h"
#include "io/scan/steps/scan_checks.h"
#include "io/scan/steps/scan_levels.h"
#include "io/scan/steps/scan_selection.h"

static const char *const nouns[ROLE_COUNT] = {"the projections", "the flats", "the darks"};

static const struct recon_array *array_of(const struct recon_scan *given, int role) {
    const struct recon_array *const all[ROLE_COUNT] = {&given->projections, &given->flats,
                                                       &given->darks};
    return all[role];
}

status array_scan_take(const struct recon_scan *given, bool is_for_shape,
                       struct array_scan *arrays) {
    status result = given_array_take(&given->projections, nouns[ROLE_PROJECTION], !is_for_shape,
                                     &arrays->frames[ROLE_PROJECTION]);
    for (int role = ROLE_FLAT; role < ROLE_COUNT && !result && !is_for_shape; role++)
        if (array_of(given, role)->data)
            result =
                given_array_take(array_of(given, role), nouns[role], true, &arrays->frames[role]);
    return result;
}

status array_scan_replace(struct array_scan *arrays, const struct recon_scan *given) {
    struct given_array frames[ROLE_COUNT] = {0};
    status result = STATUS_OK;
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        const struct array planned = arrays->frames[role].all;
        const struct recon_array *array = array_of(given, role);
        if (planned.data && !array->data)
            result = fail_input("the plan needs %s, which are not given", nouns[role]);
        else if (planned.data)
            result = given_array_take_like(array, nouns[role], planned, &frames[role]);
        else if (array->data)
            result = fail_input("%s are given, but the plan was made without any", nouns[role]);
    }
    if (!result)
        memcpy(arrays->frames, frames, sizeof frames);
    return result;
}

/* Asking here lets the caller stop any step that reads. */
static status read_box(const struct frame_source *source, struct box box, struct reader *reader,
                       void *target) {
    (void)reader;
    const struct array_source *own = source->self;
    if (stop_is_requested(own->observer))
        return stop_now();
    return given_array_read(own->frames, array_dense(target, source->type, box));
}

static void close_source(struct frame_source *source) {
    (void)source;
}

static const struct frame_format array_format = {.read = read_box, .close = close_source};

static status open_stack(struct array_scan *arrays, enum frame_role role, struct scan_file *file) {
    const struct array all = arrays->frames[role].all;
    arrays->sources[role] =
        (struct array_source){.frames = &arrays->frames[role], .observer = file->observer};
    struct frame_source source = {
        .format = &array_format,
        .self = &arrays->sources[role],
        .shape = {all.box.frames.stop, all.box.rows.stop, all.box.columns.stop},
        .type = all.type,
        .grain = {1, 1, all.box.columns.stop},
        .descriptor = -1};
    struct stack *stack = &file->stacks[role];
    const status result = stack_add_frames(stack, &source);
    if (result)
        return result;
    stack->label = text_format("the array of %ss", role_name(role));
    return stack->label ? scan_take_all(file, role) : fail_memory("a name");
}

static status open_frames(const struct scan_request *request, struct array_scan *arrays,
                          struct scan_file *file) {
    status result = open_stack(arrays, ROLE_PROJECTION, file);
    for (enum frame_role role = ROLE_FLAT; role < ROLE_COUNT && !result; role++) {
        if (request->has_level[role])
            result = scan_open_level(file, role, request->levels[role]);
        else if (arrays->frames[role].all.data)
            result = open_stack(arrays, role, file);
    }
    if (result || request->kind != INPUT_COUNTS || file->frames[ROLE_FLAT].count > 0)
        return result;
    return fail_input(
        "the scan has no flats; give them, or with --white-level N what the open beam "
        "counts. If its projections are already corrected, say so with --input-kind "
        "transmission (the open beam is 1) or --input-kind attenuation");
}

static void undo_flip(int flip, struct scan_file *file) {
    file->flip = flip;
    for (int role = 0; role < ROLE_COUNT; role++) {
        file->stacks[role].is_mirrored[AXIS_ROW] = flip & FLIP_ROWS;
        file->stacks[role].is_mirrored[AXIS_COLUMN] = flip & FLIP_COLUMNS;
    }
}

status array_scan_open(struct observer *observer, const struct recon_scan *given,
                       const struct scan_request *request, struct array_scan *arrays,
                       struct scan_file *file) {
    /* The arrays count as what the options of their names would give. */
    struct scan_request whole = *request;
    for (int role = ROLE_FLAT; role < ROLE_COUNT; role++)
        whole.frames[role] = arrays->frames[role].all.data ? nouns[role] : NULL;
    *file = (struct scan_file){
        .observer = observer, .path = "the scan", .scan = scan_as_requested(request)};
    file->scan.kind = (enum input_kind)request->kind;
    file->scan.flat_exposure = request->flat_exposure;
    status result = scan_check_request(&whole);
    if (!result)
        result = open_frames(request, arrays, file);
    if (!result)
        result = scan_select(request, file);
    if (!result)
        result = array_geometry_choose(given, request, file);
    if (result)
        return result;
    undo_flip(request->flip, file);
    scan_file_update(file);
    scan_warn_of_no_darks(file);
    return STATUS_OK;
}
