/* A view of numbers in the memory of the host or of a device. It owns nothing. */
#ifndef CORE_ARRAY_H
#define CORE_ARRAY_H

#include "core/box.h"
#include "core/sample.h"

#include <assert.h>

struct array {
    void *data; /* the box's first element */
    enum sample_type type;
    struct box box;                 /* where the elements lie in the whole stack or volume */
    int64_t frame_pitch, row_pitch; /* elements from one frame, and from one row, to the next */
};

/* Elements with no gaps between them, as [frame][row][column]. */
static inline struct array array_dense(const void *data, enum sample_type type, struct box box) {
    const struct array array = {.data = (void *)data,
                                .type = type,
                                .box = box,
                                .frame_pitch = box_frame_size(box),
                                .row_pitch = range_length(box.columns)};
    return array;
}

static inline bool array_is_dense(struct array array) {
    const bool rows_meet =
        range_length(array.box.rows) <= 1 || array.row_pitch == range_length(array.box.columns);
    const bool frames_meet =
        range_length(array.box.frames) <= 1 || array.frame_pitch == box_frame_size(array.box);
    return rows_meet && frames_meet;
}

/* The bytes of its elements, without any gaps. */
static inline int64_t array_bytes(struct array array) {
    return box_size(array.box) * sample_bytes(array.type);
}

/* The address of an element, which is numbered as in the whole stack or volume. */
static inline void *array_at(struct array array, int64_t frame, int64_t row, int64_t column) {
    const int64_t elements = (frame - array.box.frames.start) * array.frame_pitch +
                             (row - array.box.rows.start) * array.row_pitch +
                             (column - array.box.columns.start);
    return (char *)array.data + elements * sample_bytes(array.type);
}

/* A view of some of its elements. */
static inline struct array array_part(struct array array, struct box box) {
    assert(box_holds(array.box, box));
    array.data = array_at(array, box.frames.start, box.rows.start, box.columns.start);
    array.box = box;
    return array;
}

static inline struct array array_frames(struct array array, struct range frames) {
    struct box box = array.box;
    box.frames = frames;
    return array_part(array, box);
}

static inline struct array array_rows(struct array array, struct range rows) {
    struct box box = array.box;
    box.rows = rows;
    return array_part(array, box);
}

/* On the host: copies the elements of `source` to the same places of `target`. */
static inline void array_copy(struct array target, struct array source) {
    const struct box box = source.box;
    const size_t row_bytes = (size_t)(range_length(box.columns) * sample_bytes(source.type));
    for (int64_t frame = box.frames.start; frame < box.frames.stop; frame++)
        for (int64_t row = box.rows.start; row < box.rows.stop; row++)
            memcpy(array_at(target, frame, row, box.columns.start),
                   array_at(source, frame, row, box.columns.start), row_bytes);
}

#endif
