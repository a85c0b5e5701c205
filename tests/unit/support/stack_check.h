/* Compares what is read of a stack with a slow, obvious look into an array of its stored values. */
#ifndef TESTS_STACK_CHECK_H
#define TESTS_STACK_CHECK_H

#include "io/frames/stack_read.h"
#include "unit.h"

#include <string.h>

enum {
    FRAMES = 6,
    ROWS = 7,
    COLUMNS = 41,
    PIXELS = FRAMES * ROWS * COLUMNS,
    MOST_BYTES = PIXELS * 8
};

#define assert_ok(call) assert_int_equal(call, STATUS_OK)

/* They are ordinary numbers in every type and byte order. */
static inline void random_bytes(uint64_t *seed, char stored[MOST_BYTES]) {
    for (int i = 0; i < MOST_BYTES; i++)
        stored[i] = (char)(1 + random_below(seed, 120));
}

static inline struct range random_range(uint64_t *seed, int length) {
    if (random_below(seed, 3) == 0)
        return (struct range){0, length};
    const int start = random_below(seed, length);
    return (struct range){start, start + 1 + random_below(seed, length - start)};
}

static inline struct picks random_picks(uint64_t *seed, struct range range, int64_t *list) {
    if (random_below(seed, 2))
        return picks_of_range(range);
    int64_t count = 0;
    for (int64_t position = range.start; position < range.stop;
         position += 1 + random_below(seed, 3))
        list[count++] = position;
    return (struct picks){.list = list, .count = count};
}

/* The number of the stored element that belongs at these places among the picks. */
static inline int64_t stored_element(const struct stack *stack, const struct picks picks[3],
                                     const int64_t places[3]) {
    int64_t stored[3] = {0};
    for (enum stack_axis axis = AXIS_FRAME; axis <= AXIS_COLUMN; axis++) {
        const int64_t position = picks_at(&picks[axis], places[axis]);
        stored[stack->order[axis]] =
            stack->is_mirrored[axis] ? stack_length(stack, axis) - 1 - position : position;
    }
    return (stored[0] * stack->shape[1] + stored[1]) * stack->shape[2] + stored[2];
}

/* Reads a box or scattered picks. Nothing past them may be touched. */
static inline void check_random_read(const struct stack *stack, const void *stored,
                                     uint64_t *seed) {
    const bool is_box = random_below(seed, 2);
    int64_t lists[3][COLUMNS];
    struct range ranges[3];
    struct picks picks[3];
    for (enum stack_axis axis = AXIS_FRAME; axis <= AXIS_COLUMN; axis++) {
        ranges[axis] = random_range(seed, (int)stack_length(stack, axis));
        picks[axis] =
            is_box ? picks_of_range(ranges[axis]) : random_picks(seed, ranges[axis], lists[axis]);
    }
    _Alignas(double) char read[MOST_BYTES + 1];
    memset(read, 127, sizeof read);
    struct reader reader = {0};
    assert_ok(is_box ? stack_read_box(stack, box_of_ranges(ranges), &reader, read)
                     : stack_read(stack, picks, &reader, read));
    reader_free(&reader);
    const int64_t size = sample_bytes(stack->type);
    const char *next = read;
    int64_t at[3];
    for (at[0] = 0; at[0] < picks[0].count; at[0]++)
        for (at[1] = 0; at[1] < picks[1].count; at[1]++)
            for (at[2] = 0; at[2] < picks[2].count; at[2]++, next += size)
                assert_memory_equal(
                    next, (const char *)stored + stored_element(stack, picks, at) * size, size);
    assert_int_equal(*next, 127);
}

/* First as it is stored, and then in any order of axes and mirrored. Closes the stack. */
static inline void check_and_close(struct stack *stack, const void *stored, uint64_t *seed) {
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (int trial = 0; trial < 30; trial++)
        check_random_read(stack, stored, seed);
    for (int trial = 0; trial < 120; trial++) {
        memcpy(stack->order, orders[random_below(seed, 6)], sizeof stack->order);
        stack->is_mirrored[AXIS_ROW] = random_below(seed, 2);
        stack->is_mirrored[AXIS_COLUMN] = random_below(seed, 2);
        check_random_read(stack, stored, seed);
    }
    stack_close(stack);
}

#endif
