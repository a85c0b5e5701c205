/* How a compressed HDF5 volume is cut: each chunk is whole rows of one slice. Chunks are numbered
 * through the volume, slice after slice. */
#ifndef IO_VOLUME_SLICE_CHUNKS_H
#define IO_VOLUME_SLICE_CHUNKS_H

#include "core/data/volume.h"
#include "core/encoder.h"
#include "core/memory.h"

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

#endif
