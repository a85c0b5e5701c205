#include "run/batch/batch_glance.h"

#include "core/checksum.h"
#include "io/frames/stack_read.h"
#include "io/scan/scan_open.h"

#include <stdlib.h>
#include <string.h>

static status add_values(const struct scan_file *file, int64_t projection, uint64_t *sum) {
    const struct stack *stack = &file->stacks[ROLE_PROJECTION];
    const struct picks picks[3] = {picks_part(&file->frames[ROLE_PROJECTION], projection, 1),
                                   picks_of_range(file->rows), picks_of_range(file->columns)};
    const int64_t count = picks[AXIS_ROW].count * picks[AXIS_COLUMN].count;
    struct reader reader = {0};
    void *pixels = memory_zeroed(count, (size_t)sample_bytes(stack->type));
    const status result =
        pixels ? stack_read(stack, picks, &reader, pixels) : fail_memory("a frame");
    for (int64_t i = 0; i < count && !result; i++) {
        const float value = sample_load(stack->type, pixels, i);
        *sum += hash_bytes(0, &value, sizeof value);
    }
    reader_free(&reader);
    free(pixels);
    return result;
}

status batch_glance(const char *input, struct scan_glance *glance) {
    *glance = (struct scan_glance){0};
    struct observer unheard = {0};
    const struct scan_request request = {.cone = true};
    struct scan_file file;
    uint64_t sum = 0;
    status result = scan_file_open_bare(&unheard, input, &request, &file);
    const int64_t count = file.frames[ROLE_PROJECTION].count;
    if (!result)
        result = add_values(&file, 0, &sum);
    if (!result)
        result = add_values(&file, smaller(1, count - 1), &sum);
    const int64_t shape[] = {file.scan.rows, file.scan.columns};
    glance->projections = count;
    if (!result) {
        glance->has_angles = strcmp(file.angles_origin, "assumed") != 0;
        glance->likeness = hash_bytes(sum, shape, sizeof shape);
    }
    scan_file_close(&file);
    return result;
}

status batch_glance_safely(const struct batch_guard *guard, const char *input,
                           struct scan_glance *glance) {
    *glance = (struct scan_glance){0};
    const status result = guard->probe(PROBE_GLANCE, &(struct batch_scan){.input = (char *)input});
    return result ? result : batch_glance(input, glance);
}
