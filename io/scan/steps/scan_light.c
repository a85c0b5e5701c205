#include "io/scan/steps/scan_light.h"

#include "core/memory.h"
#include "io/frames/stack_read.h"

#include <stdlib.h>

/* Of a frame's middle row, with the brightest tenth left out; 0 if it cannot be read. */
static double bright_value(const struct stack *stack, int64_t frame) {
    const int64_t columns = stack_length(stack, AXIS_COLUMN);
    const struct picks picks[3] = {{.start = frame, .count = 1},
                                   {.start = stack_length(stack, AXIS_ROW) / 2, .count = 1},
                                   {.count = columns}};
    struct reader reader = {0};
    float *row = memory_zeroed(columns, sizeof(double));
    double value = 0;
    if (row && stack_first_unwritten(stack, picks) == 1 &&
        !stack_read(stack, picks, &reader, row)) {
        samples_widen(stack->type, row, columns);
        for (int64_t i = 0; i < columns; i++)
            row[i] = fmaxf(row[i], 0);
        qsort(row, (size_t)columns, sizeof *row, compare_floats);
        value = row[columns * 9 / 10];
    }
    reader_free(&reader);
    free(row);
    return value;
}

bool scan_light_is_measured(const struct stack *stack) {
    return bright_value(stack, 0) > 1;
}

/* How bright a role's first frame is, either way. */
struct glimpse {
    const char *path; /* NULL unless it is in a file that is marked MinIsWhite */
    double stored, inverted;
};

static double first_value(const struct frame_files *files, bool inverts) {
    struct frame_files first = *files;
    first.names.count = 1;
    struct stack stack;
    const double value = frame_files_stack(&first, inverts, &stack) ? 0 : bright_value(&stack, 0);
    stack_close(&stack);
    return value;
}

static struct glimpse glimpse_of(const struct frame_files *files) {
    for (int64_t i = 0; i < files->names.count; i++)
        for (int64_t k = 0; k < files->images[i].count; k++)
            if (files->images[i].list[k].inverting_bits)
                return (struct glimpse){.path = files->names.names[i],
                                        .stored = first_value(files, false),
                                        .inverted = first_value(files, true)};
    return (struct glimpse){0};
}

/* Flats are at least about as bright as the brightest in a projection. */
static bool flats_are_plain(const struct scan_opening *opening, struct glimpse flats) {
    const struct scan_file *file = opening->file;
    const double air = scan_has_files(opening, ROLE_PROJECTION)
                           ? first_value(&opening->files[ROLE_PROJECTION].files, false)
                           : bright_value(&file->stacks[ROLE_PROJECTION],
                                          picks_at(&file->frames[ROLE_PROJECTION], 0));
    const double least = 0.8 * air;
    if (flats.stored < least || flats.inverted < least)
        return flats.stored > flats.inverted;
    return fabs(flats.stored - air) < fabs(flats.inverted - air);
}

/* The mean of the first frame of a role whose files are marked, as it is stored. */
static double stored_mean(const struct frame_files *files) {
    struct frame_files first = *files;
    first.names.count = 1;
    struct stack stack;
    struct reader reader = {0};
    const int64_t *shape = files->images->list->layout.shape;
    const int64_t count = shape[1] * shape[2];
    void *pixels = memory_zeroed(count, sizeof(double));
    double sum = 0;
    if (!frame_files_stack(&first, false, &stack) && pixels &&
        !stack_read_box(&stack, box_of_size(1, shape[1], shape[2]), &reader, pixels))
        for (int64_t i = 0; i < count; i++)
            sum += sample_load(stack.type, pixels, i);
    free(pixels);
    reader_free(&reader);
    stack_close(&stack);
    return sum / (double)count;
}

bool scan_light_is_inverted(const struct scan_opening *opening) {
    struct observer *observer = opening->file->observer;
    const struct role_files *roles = opening->files;
    const struct glimpse projections = glimpse_of(&roles[ROLE_PROJECTION].files);
    const struct glimpse flats = glimpse_of(&roles[ROLE_FLAT].files);
    const struct glimpse darks = glimpse_of(&roles[ROLE_DARK].files);
    if (!flats.path && !darks.path) {
        if (projections.path)
            log_warning(
                observer,
                "%s is marked MinIsWhite, so its values are inverted. If they are plain "
                "counts that were only meant to be shown inverted, `tiffset -s 262 1` mends "
                "each file",
                projections.path);
        return true;
    }
    /* Darks lie in the lower half of their range, and flats are brighter than projections. */
    bool is_plain = false;
    if (darks.path)
        is_plain = darks.stored < darks.inverted;
    else if (projections.path)
        is_plain =
            stored_mean(&roles[ROLE_FLAT].files) > stored_mean(&roles[ROLE_PROJECTION].files);
    else
        is_plain = flats_are_plain(opening, flats);
    const char *path = flats.path ? flats.path : darks.path;
    if (is_plain)
        log_warning(
            observer,
            "%s is marked MinIsWhite, but its values rise with the light, so the frames are "
            "taken as they are stored",
            path);
    else if (!projections.path)
        log_warning(observer,
                    "%s is marked MinIsWhite, unlike the projections, so its values are inverted",
                    path);
    else
        log_info(observer, "%s is marked MinIsWhite, so its values are inverted", path);
    return !is_plain;
}
