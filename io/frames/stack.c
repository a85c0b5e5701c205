#include "io/frames/stack.h"

#include "io/frames/memory_source.h"

#include <assert.h>
#include <stdlib.h>

/* Grows an array to the next power of two whenever `count` reaches one. */
static void *with_room(void *array, int64_t count, size_t size) {
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? realloc(array, (size_t)larger(1, 2 * count) * size) : array;
}

status stack_add_source(struct stack *stack, struct frame_source *source) {
    struct frame_source *sources = with_room(stack->sources, stack->source_count, sizeof *sources);
    if (!sources) {
        frame_source_close(source);
        return fail_memory("the list of sources");
    }
    if (stack->source_count >= STACK_MOST_HELD_SOURCES)
        frame_source_let_go(source);
    stack->sources = sources;
    sources[stack->source_count++] = *source;
    *source = (struct frame_source){.descriptor = -1};
    return STATUS_OK;
}

status stack_add_segment(struct stack *stack, const struct segment *segment) {
    struct segment *segments = with_room(stack->segments, stack->segment_count, sizeof *segments);
    if (!segments)
        return fail_memory("the list of sources");
    stack->segments = segments;
    if (stack->segment_count > 0)
        stack->is_unordered |=
            segment->box.frames.start < segments[stack->segment_count - 1].box.frames.stop;
    segments[stack->segment_count++] = *segment;
    return STATUS_OK;
}

status stack_add_hole(struct stack *stack, struct box box, const char *cause) {
    struct hole *holes = with_room(stack->holes, stack->hole_count, sizeof *holes);
    if (!holes)
        return fail_memory("the list of sources");
    stack->holes = holes;
    struct hole *hole = &holes[stack->hole_count++];
    *hole = (struct hole){.box = box, .cause = strdup(cause)};
    return hole->cause ? STATUS_OK : fail_memory("the list of sources");
}

status stack_add_gap(struct stack *stack, const struct gap *gap) {
    struct gap *gaps = with_room(stack->gaps, stack->gap_count, sizeof *gaps);
    if (!gaps)
        return fail_memory("the list of sources");
    stack->gaps = gaps;
    gaps[stack->gap_count++] = *gap;
    return STATUS_OK;
}

void stack_drop_parts(struct stack *stack) {
    for (int64_t i = 0; i < stack->hole_count; i++)
        free(stack->holes[i].cause);
    for (int64_t i = 0; i < stack->source_count; i++)
        frame_source_close(&stack->sources[i]);
    stack->hole_count = stack->source_count = stack->segment_count = stack->gap_count = 0;
    name_list_free(&stack->other_files);
}

void stack_close(struct stack *stack) {
    stack_drop_parts(stack);
    free(stack->holes);
    free(stack->sources);
    free(stack->gaps);
    free(stack->segments);
    free(stack->label);
    *stack = (struct stack){0};
}

status stack_add_frames(struct stack *stack, struct frame_source *source) {
    if (stack->source_count == 0) {
        stack->shape[1] = source->shape[1];
        stack->shape[2] = source->shape[2];
        stack->type = source->type;
        stack->rank = 3;
        for (int axis = 0; axis < 3; axis++)
            stack->order[axis] = axis;
    }
    assert(stack->type == source->type && stack->order[AXIS_FRAME] == 0);
    assert(stack->shape[1] == source->shape[1] && stack->shape[2] == source->shape[2]);
    const struct segment segment = {.box =
                                        box_moved(box_of_shape(source->shape), 0, stack->shape[0]),
                                    .shift = {stack->shape[0]},
                                    .source = stack->source_count};
    stack->shape[0] += source->shape[0];
    const status result = stack_add_source(stack, source);
    if (result)
        return result;
    return stack_add_segment(stack, &segment);
}

static status open_memory(struct memory_frames frames, const int64_t shape[3],
                          struct stack *stack) {
    memcpy(frames.shape, shape, sizeof frames.shape);
    *stack = (struct stack){0};
    struct frame_source source;
    status result = memory_source_open(&frames, &source);
    if (!result)
        result = stack_add_frames(stack, &source);
    frame_source_close(&source);
    return result;
}

status stack_on_memory(char *memory, const int64_t shape[3], enum sample_type type,
                       struct stack *stack) {
    return open_memory((struct memory_frames){.data = memory, .type = type}, shape, stack);
}

status stack_adopt_memory(char *memory, const int64_t shape[3], enum sample_type type,
                          struct stack *stack) {
    return open_memory((struct memory_frames){.data = memory, .is_owned = true, .type = type},
                       shape, stack);
}

struct range stack_range_of(const struct stack *stack, struct box stored, enum stack_axis axis) {
    const struct range range = box_along(stored, stack->order[axis]);
    if (!stack->is_mirrored[axis])
        return range;
    const int64_t length = stack_length(stack, axis);
    return (struct range){length - range.stop, length - range.start};
}

struct range stack_segments_near(const struct stack *stack, struct range positions) {
    if (stack->is_unordered)
        return (struct range){.stop = stack->segment_count};
    int64_t first = 0;
    for (int64_t high = stack->segment_count; first < high;) {
        const int64_t middle = (first + high) / 2;
        if (stack->segments[middle].box.frames.stop <= positions.start)
            first = middle + 1;
        else
            high = middle;
    }
    int64_t stop = first;
    while (stop < stack->segment_count && stack->segments[stop].box.frames.start < positions.stop)
        stop++;
    return (struct range){.start = first, .stop = stop};
}

static struct range segments_near_frame(const struct stack *stack, int64_t frame) {
    if (stack->order[AXIS_FRAME] != 0)
        return (struct range){.stop = stack->segment_count};
    return stack_segments_near(stack, (struct range){.start = frame, .stop = frame + 1});
}

static bool has_frame(const struct stack *stack, const struct box *stored, int64_t frame) {
    const struct range frames = box_along(*stored, stack->order[AXIS_FRAME]);
    return frame >= frames.start && frame < frames.stop;
}

/* The segment's part of the frame, as a box of its source. */
static struct box frame_in_source(const struct stack *stack, const struct segment *segment,
                                  int64_t frame) {
    struct box box =
        box_with(segment->box, stack->order[AXIS_FRAME], (struct range){frame, frame + 1});
    for (int axis = 0; axis < 3; axis++)
        box = box_moved(box, axis, -segment->shift[axis]);
    return box;
}

const char *stack_hole_at(const struct stack *stack, int64_t frame) {
    for (int64_t i = 0; i < stack->hole_count; i++)
        if (has_frame(stack, &stack->holes[i].box, frame))
            return stack->holes[i].cause;
    return NULL;
}

int64_t stack_content_bytes(const struct stack *stack, int64_t frame) {
    int64_t bytes = 0;
    const struct range near = segments_near_frame(stack, frame);
    for (int64_t i = near.start; i < near.stop && bytes == 0; i++) {
        const struct segment *segment = &stack->segments[i];
        const struct frame_source *source = &stack->sources[segment->source];
        if (has_frame(stack, &segment->box, frame) && source->format->content_bytes)
            bytes = source->format->content_bytes(source, frame_in_source(stack, segment, frame));
    }
    return bytes;
}

static bool frame_is_written(const struct stack *stack, int64_t frame) {
    bool has_source = false;
    const struct range near = segments_near_frame(stack, frame);
    for (int64_t i = near.start; i < near.stop; i++) {
        const struct segment *segment = &stack->segments[i];
        if (!has_frame(stack, &segment->box, frame))
            continue;
        const struct frame_source *source = &stack->sources[segment->source];
        if (source->format->is_written &&
            !source->format->is_written(source, frame_in_source(stack, segment, frame)))
            return false;
        has_source = true;
    }
    return has_source && !stack_hole_at(stack, frame);
}

int64_t stack_first_unwritten(const struct stack *stack, const struct picks *frames) {
    int64_t i = 0;
    while (i < frames->count && frame_is_written(stack, picks_at(frames, i)))
        i++;
    return i;
}

bool stack_has_none_written(const struct stack *stack, const struct picks *frames) {
    for (int64_t i = 0; i < frames->count; i++)
        if (frame_is_written(stack, picks_at(frames, i)))
            return false;
    return true;
}

enum codec stack_codec(const struct stack *stack) {
    enum codec slowest = CODEC_NONE;
    for (int64_t i = 0; i < stack->source_count; i++)
        if (stack->sources[i].codec > slowest)
            slowest = stack->sources[i].codec;
    return slowest;
}

bool stack_reads_rows(const struct stack *stack) {
    /* Unless the columns come last, a block has bits of many rows or frames. */
    const bool rows_are_lines = stack->order[AXIS_COLUMN] == 2;
    for (int64_t i = 0; i < stack->source_count; i++)
        if (stack->sources[i].codec != CODEC_NONE && !(stack->sources[i].blocks && rows_are_lines))
            return false;
    return true;
}

int64_t stack_grain(const struct stack *stack, enum stack_axis axis) {
    if (stack_reads_rows(stack))
        return 1;
    int64_t grain = 1;
    for (int64_t i = 0; i < stack->source_count; i++)
        if (stack->sources[i].codec != CODEC_NONE)
            grain = larger(grain, stack->sources[i].grain[stack->order[axis]]);
    return smaller(grain, larger(1, stack_length(stack, axis)));
}

int64_t stack_grain_overhang(const struct stack *stack, enum stack_axis axis) {
    const int64_t length = stack_length(stack, axis);
    return stack->is_mirrored[axis] ? round_up(length, stack_grain(stack, axis)) - length : 0;
}
