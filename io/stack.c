/* Opening a stack, and questions about how it is stored. */
#include "io/stack.h"

#include "core/numbers.h"

#include <stdlib.h>

/* More sources than this are opened for each read, to stay far below the limit on open files. */
enum { MOST_HELD_SOURCES = 32 };

/* Grows an array to the next power of two whenever `count` reaches one. */
static void *with_room(void *array, int64_t count, size_t size) {
    return count & (count - 1) ? array : realloc(array, (size_t)larger(1, 2 * count) * size);
}

status stack_add_source(struct stack *stack, struct source *source) {
    struct source *sources = with_room(stack->sources, stack->source_count, sizeof *sources);
    if (!sources) {
        source_close(source);
        return fail_memory("the list of sources");
    }
    stack->sources = sources;
    sources[stack->source_count++] = *source;
    return STATUS_OK;
}

status stack_add_segment(struct stack *stack, const struct segment *segment) {
    struct segment *segments = with_room(stack->segments, stack->segment_count, sizeof *segments);
    if (!segments)
        return fail_memory("the list of sources");
    stack->segments = segments;
    segments[stack->segment_count++] = *segment;
    return STATUS_OK;
}

static status map_dataset(hid_t dataset, struct stack *stack) {
    struct source whole;
    status result = source_describe(dataset, &whole);
    memcpy(stack->shape, whole.shape, sizeof stack->shape);
    stack->rank = whole.rank;
    stack->type = whole.type;

    const hid_t properties = H5Dget_create_plist(dataset);
    if (!result && H5Pget_layout(properties) == H5D_VIRTUAL)
        result = stack_map_virtual(dataset, &whole, stack);
    h5_close(properties);
    if (result || stack->segment_count > 0) {
        source_close(&whole);
        return result;
    }
    const struct segment all = {.shape = {whole.shape[0], whole.shape[1], whole.shape[2]}};
    result = stack_add_source(stack, &whole);
    return result ? result : stack_add_segment(stack, &all);
}

status stack_open(hid_t file, const char *path, const char *name, struct stack *stack) {
    *stack = (struct stack){.label = strdup(name), .order = {0, 1, 2}};
    if (!stack->label)
        return fail_memory("a dataset's name");
    hid_t dataset;
    status result = h5_open_dataset(file, path, name, &dataset);
    if (!result)
        result = map_dataset(dataset, stack);
    h5_close(dataset);
    for (int64_t i = 0; i < stack->source_count && !result; i++)
        if (stack->source_count <= MOST_HELD_SOURCES)
            result = source_hold(&stack->sources[i]);
    return result;
}

void stack_close(struct stack *stack) {
    for (int64_t i = 0; i < stack->source_count; i++)
        source_close(&stack->sources[i]);
    for (int64_t i = 0; i < stack->hidden_count; i++)
        source_close(&stack->hidden[i]);
    free(stack->sources);
    free(stack->hidden);
    free(stack->segments);
    free(stack->label);
    *stack = (struct stack){0};
}

int64_t picks_below(const struct picks *picks, int64_t position) {
    if (!picks->list)
        return clamped(position - picks->start, 0, picks->count);
    int64_t low = 0;
    for (int64_t high = picks->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (picks->list[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* True if every chunk of the segment that holds part of the frame was written. */
static bool frame_is_written(const struct stack *stack, const struct segment *segment,
                             int64_t frame) {
    const struct source *source = &stack->sources[segment->source];
    if (!source->extents)
        return true;
    int64_t first[3];
    int64_t last[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool along = axis == stack->order[AXIS_FRAME];
        const int64_t start = segment->from[axis] + (along ? frame - segment->origin[axis] : 0);
        first[axis] = start / source->chunk[axis];
        last[axis] = (start + (along ? 0 : segment->shape[axis] - 1)) / source->chunk[axis];
    }
    int64_t cell[3];
    for (cell[0] = first[0]; cell[0] <= last[0]; cell[0]++)
        for (cell[1] = first[1]; cell[1] <= last[1]; cell[1]++)
            for (cell[2] = first[2]; cell[2] <= last[2]; cell[2]++)
                if (source->extents[source_chunk_number(source, cell)].bytes == 0)
                    return false;
    return true;
}

int64_t stack_first_unwritten(const struct stack *stack, const struct picks *frames) {
    const int axis = stack->order[AXIS_FRAME];
    for (int64_t i = 0; i < frames->count; i++) {
        const int64_t frame = picks_at(frames, i);
        bool covered = false;
        for (int64_t k = 0; k < stack->segment_count; k++) {
            const struct segment *segment = &stack->segments[k];
            if (frame < segment->origin[axis] ||
                frame >= segment->origin[axis] + segment->shape[axis])
                continue;
            if (!frame_is_written(stack, segment, frame))
                return i;
            covered = true;
        }
        if (!covered)
            return i;
    }
    return frames->count;
}

enum codec stack_codec(const struct stack *stack) {
    enum codec slowest = CODEC_NONE;
    for (int64_t i = 0; i < stack->source_count; i++)
        slowest = stack->sources[i].codec > slowest ? stack->sources[i].codec : slowest;
    return slowest;
}

int64_t stack_grain(const struct stack *stack, enum stack_axis axis) {
    int64_t grain = 1;
    for (int64_t i = 0; i < stack->source_count; i++)
        if (stack->sources[i].codec != CODEC_NONE)
            grain = larger(grain, stack->sources[i].chunk[stack->order[axis]]);
    return smaller(grain, larger(1, stack_length(stack, axis)));
}
