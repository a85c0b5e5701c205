/* What stack.h does for stacks whose sources lie in files. */
#include "io/frames/stack.h"

#include "core/checksum.h"
#include "io/inputs/inputs.h"

enum { SIGNATURE_SAMPLES = 32 };

static status check_alike(const struct stack *stack, const struct stack *more) {
    if (more->hole_count > 0)
        return fail_input("%s is a virtual dataset, and %s", more->label, more->holes->cause);
    if (more->type == stack->type && memcmp(more->order, stack->order, sizeof more->order) == 0 &&
        stack_length(more, AXIS_ROW) == stack_length(stack, AXIS_ROW) &&
        stack_length(more, AXIS_COLUMN) == stack_length(stack, AXIS_COLUMN))
        return STATUS_OK;
    return fail_input(
        "%s has frames of %lld x %lld %s, unlike the %lld x %lld %s of %s", more->label,
        (long long)stack_length(more, AXIS_ROW), (long long)stack_length(more, AXIS_COLUMN),
        sample_name(more->type), (long long)stack_length(stack, AXIS_ROW),
        (long long)stack_length(stack, AXIS_COLUMN), sample_name(stack->type), stack->label);
}

status stack_append(struct stack *stack, struct stack *more) {
    if (!stack->label) {
        *stack = *more;
        *more = (struct stack){0};
        return STATUS_OK;
    }
    const int axis = stack->order[AXIS_FRAME];
    const int64_t first = stack->shape[axis];
    status result = check_alike(stack, more);
    for (int64_t i = 0; i < more->segment_count && !result; i++) {
        struct segment segment = more->segments[i];
        segment.box = box_moved(segment.box, axis, first);
        segment.shift[axis] += first;
        segment.source += stack->source_count;
        result = stack_add_segment(stack, &segment);
    }
    for (int64_t i = 0; i < more->source_count && !result; i++)
        result = stack_add_source(stack, &more->sources[i]);
    for (int64_t i = 0; i < more->gap_count && !result; i++) {
        struct gap gap = more->gaps[i];
        gap.box = box_moved(gap.box, axis, first);
        result = stack_add_gap(stack, &gap);
    }
    for (int64_t i = 0; i < more->other_files.count && !result; i++)
        result = inputs_add(&stack->other_files, more->other_files.names[i]);
    stack->shape[axis] += more->shape[axis];
    stack->rank = 3;
    stack_close(more);
    return result;
}

status stack_list_files(const struct stack *stack, struct name_list *inputs) {
    status result = STATUS_OK;
    for (int64_t i = 0; i < stack->source_count && !result; i++)
        result = inputs_add(inputs, stack->sources[i].path);
    for (int64_t i = 0; i < stack->other_files.count && !result; i++)
        result = inputs_add(inputs, stack->other_files.names[i]);
    return result;
}

uint64_t stack_signature(uint64_t hash, const struct stack *stack, int64_t frames) {
    const int64_t files = larger(1, stack->source_count + stack->other_files.count);
    const int64_t samples = smaller(frames, SIGNATURE_SAMPLES) / files;
    for (int64_t i = 0; i < stack->source_count; i++)
        hash = stack->sources[i].format->signature(&stack->sources[i], hash, samples);
    for (int64_t i = 0; i < stack->other_files.count; i++)
        hash = frame_file_signature(stack->other_files.names[i], hash, samples);
    hash = hash_bytes(hash, stack->is_mirrored, sizeof stack->is_mirrored);
    return hash_bytes(hash, &frames, sizeof frames);
}
