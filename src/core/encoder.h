/* Cuts voxels into chunks and makes each ready to be stored, while they are still on the device. */
#ifndef CORE_ENCODER_H
#define CORE_ENCODER_H

#include "core/device.h"

enum coding {
    CODING_PLAIN, /* the chunk's voxels, as [frame][row][column] */
    /* One zlib stream (RFC 1950) of the voxels' first bytes, then their second bytes, and so on.
     * HDF5 reads it as shuffle and deflate, and Blosc as one shuffled block. */
    CODING_DEFLATE
};

enum { MOST_CHUNK_BYTES = 1 << 30 };

struct chunk_shape {
    int64_t frames, rows, columns;
};

struct encoder_shape {
    enum sample_type type;
    enum coding coding;
    struct chunk_shape chunk;
    int64_t most_chunks; /* in one call */
};

/* The chunks that cover a box, from its first corner on. */
static inline int64_t chunks_in(struct box box, struct chunk_shape chunk) {
    return divide_up(range_length(box.frames), chunk.frames) *
           divide_up(range_length(box.rows), chunk.rows) *
           divide_up(range_length(box.columns), chunk.columns);
}

/* Where one of those chunks lies. It may reach beyond the box. */
FORMULA struct box chunk_box(struct box box, struct chunk_shape chunk, int64_t number) {
    const int64_t across = divide_up(range_length(box.columns), chunk.columns);
    const int64_t down = divide_up(range_length(box.rows), chunk.rows);
    const int64_t frame = box.frames.start + number / across / down * chunk.frames;
    const int64_t row = box.rows.start + number / across % down * chunk.rows;
    const int64_t column = box.columns.start + number % across * chunk.columns;
    const struct box place = {.frames = {frame, frame + chunk.frames},
                              .rows = {row, row + chunk.rows},
                              .columns = {column, column + chunk.columns}};
    return place;
}

static inline int64_t chunk_bytes(struct chunk_shape chunk, enum sample_type type) {
    return chunk.frames * chunk.rows * chunk.columns * sample_bytes(type);
}

/* No chunk takes more than this, whatever its voxels. */
static inline int64_t encoded_bytes_at_most(const struct encoder_shape *shape) {
    const int64_t bytes = chunk_bytes(shape->chunk, shape->type);
    return shape->coding == CODING_PLAIN ? bytes : bytes + bytes / 64 + 1024;
}

struct encoder_backend {
    int64_t (*workspace_bytes)(const struct device *device, const struct encoder_shape *shape);
    /* Allocates everything. Destroy the plan even after failure. */
    status (*plan)(struct device *device, const struct encoder_shape *shape, void **plan);
    /* Puts the chunks that cover `voxels` into `bytes`, one straight after another, with columns
     * changing fastest. Both are the device's, and `bytes` has room for the most that each chunk
     * can take. What a chunk holds beyond the voxels is zeros.
     * Chunk i ends at `ends[i]`, on the host. It waits, and adds the device's time to `seconds`. */
    status (*encode)(void *plan, struct array voxels, void *bytes, int64_t *ends, double *seconds);
    void (*destroy)(void *plan);
};

#endif
