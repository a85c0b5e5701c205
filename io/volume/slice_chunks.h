/* How a compressed HDF5 volume is cut: each chunk is whole rows of one slice. Chunks are numbered
 * through the volume, slice after slice. */
#ifndef IO_VOLUME_SLICE_CHUNKS_H
#define IO_VOLUME_SLICE_CHUNKS_H

#include "core/data/volume.h"
#include "core/encoder.h"
#include "core/memory.h"
#include "io/hdf5/chunk_tree.h"

/* At most a mebibyte, which is what HDF5 caches by default, unless one row is longer. */
static inline struct chunk_shape slice_chunk_shape(const struct volume *volume) {
    const int64_t most_rows = larger(1, MEBIBYTE / (volume->columns * sample_bytes(volume->type)));
    return (struct chunk_shape){.frames = 1,
                                .rows = divide_up(volume->rows, divide_up(volume->rows, most_rows)),
                                .columns = volume->columns};
}

static inline int64_t chunks_in_slice(const struct volume *volume) {
    return divide_up(volume->rows, slice_chunk_shape(volume).rows);
}

static inline struct range chunks_of_slices(const struct volume *volume, struct range slices) {
    const int64_t each = chunks_in_slice(volume);
    return (struct range){slices.start * each, slices.stop * each};
}

static inline int64_t chunks_in_volume(const struct volume *volume) {
    return volume_count(volume) * chunks_in_slice(volume);
}

/* The last of a slice may have fewer rows than are stored. */
static inline struct box box_of_chunk(const struct volume *volume, int64_t chunk) {
    const int64_t slice = chunk / chunks_in_slice(volume);
    const int64_t rows = slice_chunk_shape(volume).rows;
    const int64_t top = chunk % chunks_in_slice(volume) * rows;
    return (struct box){.frames = {slice, slice + 1},
                        .rows = {top, smaller(top + rows, volume->rows)},
                        .columns = {0, volume->columns}};
}

static inline struct chunked_shape chunked_shape_of(const struct volume *volume) {
    struct chunked_shape shape = {.type = volume->type, .chunk = {1, 1, 1, 1}};
    shape.rank = volume_shape(volume, shape.lengths);
    shape.chunk[shape.rank - 2] = slice_chunk_shape(volume).rows;
    shape.chunk[shape.rank - 1] = volume->columns;
    return shape;
}

#endif
