/* Each segment is walked grain by grain, and what is picked of a grain is copied to its place.
 * Where a grain lies in the target as it is stored, the source reads straight into the target. Axes
 * are in the stored order, unless they are a stack_axis. */
#include "io/frames/stack_read.h"

#include <assert.h>

/* Lines that must be copied are fetched in portions that stay in the cache. */
static const int64_t portion_bytes = MEBIBYTE / 4;

struct request {
    struct picks picks[3];
    int64_t strides[3]; /* in the target, in bytes; negative along a mirrored axis */
    int64_t element_bytes;
    char *target;
    struct reader *reader;
};

/* What one call of a source reads. */
struct block {
    struct range in_source[3];
    int64_t corner[3];    /* its first element, as a position in the stack */
    struct range part[3]; /* the picks that fall in it */
};

static int64_t place_in_block(const struct request *request, const struct block *block, int axis,
                              int64_t pick) {
    return picks_at(&request->picks[axis], pick) - block->corner[axis];
}

/* Where the block's part of the line of these two picks goes. */
static char *line_target(const struct request *request, const struct block *block, int64_t i,
                         int64_t j) {
    return request->target + i * request->strides[0] + j * request->strides[1] +
           block->part[2].start * request->strides[2];
}

static inline void copy_backwards(char *restrict last, const char *restrict line, int64_t count,
                                  int64_t size) {
    for (int64_t k = 0; k < count; k++)
        memcpy(last - k * size, line + k * size, (size_t)size);
}

/* Each size is a constant in its case, which lets the compiler move whole vectors. */
static void copy_mirrored(char *last, const char *line, int64_t count, int64_t size) {
    switch (size) {
    case 1:
        copy_backwards(last, line, count, 1);
        break;
    case 2:
        copy_backwards(last, line, count, 2);
        break;
    case 4:
        copy_backwards(last, line, count, 4);
        break;
    default:
        assert(size == 8);
        copy_backwards(last, line, count, 8);
    }
}

static void copy_line(const struct request *request, const struct block *block, const char *line,
                      char *target) {
    const int64_t size = request->element_bytes;
    const struct range part = block->part[2];
    const char *first = line + place_in_block(request, block, 2, part.start) * size;
    const bool is_run = !request->picks[2].list;
    if (is_run && request->strides[2] == size) {
        memcpy(target, first, (size_t)(range_length(part) * size));
        return;
    }
    if (is_run && request->strides[2] == -size) {
        copy_mirrored(target, first, range_length(part), size);
        return;
    }
    for (int64_t k = part.start; k < part.stop; k++, target += request->strides[2])
        memcpy(target, line + place_in_block(request, block, 2, k) * size, (size_t)size);
}

static void copy_block(const struct request *request, const struct block *block,
                       const char *values) {
    const int64_t lines = range_length(block->in_source[1]);
    const int64_t line_bytes = range_length(block->in_source[2]) * request->element_bytes;
    for (int64_t i = block->part[0].start; i < block->part[0].stop; i++) {
        for (int64_t j = block->part[1].start; j < block->part[1].stop; j++) {
            const int64_t line =
                place_in_block(request, block, 0, i) * lines + place_in_block(request, block, 1, j);
            copy_line(request, block, values + line * line_bytes,
                      line_target(request, block, i, j));
        }
    }
}

/* True if all of the block is picked, and lies in the target as a dense array. */
static bool fits_target(const struct request *request, const struct block *block) {
    int64_t stride = request->element_bytes;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t length = range_length(block->in_source[axis]);
        if (range_length(block->part[axis]) != length)
            return false;
        if (length > 1 && request->strides[axis] != stride)
            return false;
        stride *= length;
    }
    return true;
}

static status read_block(const struct request *request, const struct frame_source *source,
                         const struct block *block) {
    struct reader *reader = request->reader;
    const struct box box = box_of_ranges(block->in_source);
    if (fits_target(request, block))
        return source->format->read(
            source, box, reader,
            line_target(request, block, block->part[0].start, block->part[1].start));
    status result = scratch_reserve(&reader->decoded, box_size(box) * request->element_bytes);
    if (!result)
        result = source->format->read(source, box, reader, reader->decoded.data);
    if (!result)
        copy_block(request, block, reader->decoded.data);
    return result;
}

/* A walk through the picks that fall in one segment. */
struct walk {
    const struct request *request;
    const struct segment *segment;
    const struct frame_source *source;
    struct range inside[3]; /* those picks */
};

/* Moves the block, along one axis, to the grain that holds this pick. */
static void move_to_grain(const struct walk *walk, int axis, int64_t pick, struct block *block) {
    const struct picks *picks = &walk->request->picks[axis];
    const bool is_by_line = axis < 2 && frame_source_reads_lines(walk->source);
    const int64_t length = is_by_line ? 1 : walk->source->grain[axis];
    const int64_t shift = walk->segment->shift[axis];
    const int64_t start = (picks_at(picks, pick) - shift) / length * length;
    block->in_source[axis] = (struct range){start, start + length};
    block->corner[axis] = start + shift;
    const int64_t stop = picks_below(picks, start + shift + length);
    block->part[axis] = (struct range){pick, smaller(stop, walk->inside[axis].stop)};
}

/* Lengthens a block of one line by the picked lines that follow it directly. */
static void add_following_lines(const struct walk *walk, struct block *block) {
    const struct request *request = walk->request;
    const struct picks *picks = &request->picks[1];
    const int64_t line_bytes = walk->source->grain[2] * request->element_bytes;
    const int64_t first = block->part[1].start;
    int64_t most = walk->inside[1].stop - first;
    const bool needs_no_copy = fits_target(request, block) && request->strides[1] == line_bytes;
    if (!needs_no_copy)
        most = clamped(portion_bytes / line_bytes, 1, most);
    int64_t count = picks->list ? 1 : most;
    while (count < most && picks_at(picks, first + count) == picks_at(picks, first) + count)
        count++;
    block->part[1].stop = first + count;
    block->in_source[1].stop = block->in_source[1].start + count;
}

/* Reads the blocks at the place that `block` has along the first axis. */
static status read_layer(const struct walk *walk, struct block block) {
    for (int64_t k = walk->inside[2].start; k < walk->inside[2].stop; k = block.part[2].stop) {
        move_to_grain(walk, 2, k, &block);
        for (int64_t j = walk->inside[1].start; j < walk->inside[1].stop; j = block.part[1].stop) {
            move_to_grain(walk, 1, j, &block);
            if (frame_source_reads_lines(walk->source))
                add_following_lines(walk, &block);
            const status result = read_block(walk->request, walk->source, &block);
            if (result)
                return result;
        }
    }
    return STATUS_OK;
}

static status read_segment(const struct request *request, const struct segment *segment,
                           const struct frame_source *source) {
    struct walk walk = {.request = request, .segment = segment, .source = source};
    for (int axis = 0; axis < 3; axis++) {
        walk.inside[axis] = picks_within(&request->picks[axis], box_along(segment->box, axis));
        if (range_length(walk.inside[axis]) == 0)
            return STATUS_OK;
    }
    struct block block = {0};
    for (int64_t i = walk.inside[0].start; i < walk.inside[0].stop; i = block.part[0].stop) {
        move_to_grain(&walk, 0, i, &block);
        const status result = read_layer(&walk, block);
        if (result)
            return result;
    }
    return STATUS_OK;
}

/* Each copy doubles what is done. */
static void repeat_value(char *target, int64_t bytes, const char *value, int64_t size) {
    memcpy(target, value, (size_t)size);
    for (int64_t done = size; done < bytes; done *= 2)
        memcpy(target + done, target, (size_t)smaller(done, bytes - done));
}

static void fill_gap(const struct stack *stack, const struct gap *gap, const struct picks picks[3],
                     char *target) {
    struct range part[3];
    for (enum stack_axis axis = AXIS_FRAME; axis <= AXIS_COLUMN; axis++) {
        part[axis] = picks_within(&picks[axis], stack_range_of(stack, gap->box, axis));
        if (range_length(part[axis]) == 0)
            return;
    }
    const int64_t size = sample_bytes(stack->type);
    for (int64_t frame = part[AXIS_FRAME].start; frame < part[AXIS_FRAME].stop; frame++) {
        for (int64_t row = part[AXIS_ROW].start; row < part[AXIS_ROW].stop; row++) {
            const int64_t line = frame * picks[AXIS_ROW].count + row;
            const int64_t first = line * picks[AXIS_COLUMN].count + part[AXIS_COLUMN].start;
            repeat_value(target + first * size, range_length(part[AXIS_COLUMN]) * size, gap->value,
                         size);
        }
    }
}

/* Picks the same elements where they are stored, still ascending, and fills the target backwards.
 */
static status undo_mirroring(struct request *request, int axis, int64_t length) {
    struct picks *picks = &request->picks[axis];
    const int64_t last = picks->count - 1;
    request->target += last * request->strides[axis];
    request->strides[axis] = -request->strides[axis];
    if (!picks->list) {
        picks->start = length - 1 - picks_at(picks, last);
        return STATUS_OK;
    }
    struct scratch *room = &request->reader->stored_picks[axis];
    const status result = scratch_reserve(room, picks->count * (int64_t)sizeof *picks->list);
    if (result)
        return result;
    int64_t *list = (void *)room->data;
    for (int64_t i = 0; i <= last; i++)
        list[i] = length - 1 - picks->list[last - i];
    picks->list = list;
    return STATUS_OK;
}

status stack_read(const struct stack *stack, const struct picks picks[3], struct reader *reader,
                  void *target) {
    assert(!stack->is_mirrored[AXIS_FRAME]);
    struct request request = {
        .element_bytes = sample_bytes(stack->type), .target = target, .reader = reader};
    int64_t bytes = request.element_bytes;
    for (int axis = AXIS_COLUMN; axis >= AXIS_FRAME; axis--) {
        request.picks[stack->order[axis]] = picks[axis];
        request.strides[stack->order[axis]] = bytes;
        bytes *= picks[axis].count;
    }
    for (int64_t i = 0; i < stack->gap_count; i++)
        fill_gap(stack, &stack->gaps[i], picks, target);
    status result = STATUS_OK;
    for (enum stack_axis axis = AXIS_ROW; axis <= AXIS_COLUMN && !result; axis++)
        if (stack->is_mirrored[axis] && bytes > 0)
            result = undo_mirroring(&request, stack->order[axis], stack_length(stack, axis));
    const struct range near = stack_segments_near(stack, picks_span(&request.picks[0]));
    for (int64_t i = near.start; i < near.stop && !result; i++)
        result =
            read_segment(&request, &stack->segments[i], &stack->sources[stack->segments[i].source]);
    reader_close_file(reader);
    return result;
}

status stack_read_box(const struct stack *stack, struct box box, struct reader *reader,
                      void *target) {
    const struct picks picks[3] = {picks_of_range(box.frames), picks_of_range(box.rows),
                                   picks_of_range(box.columns)};
    return stack_read(stack, picks, reader, target);
}
