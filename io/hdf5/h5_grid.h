/* A dataset of frames as a grid of chunks with three axes, in the stored order. A 2D dataset gains
 * a first axis of length 1.
 *
 * A series is folded: the first two axes of its dataset count as one, of frames. If the dataset has
 * only one more axis, each frame has a single row. */
#ifndef IO_HDF5_H5_GRID_H
#define IO_HDF5_H5_GRID_H

#include "io/hdf5/h5.h"

/* Where a chunk is in its file. */
struct extent {
    int64_t offset;
    int64_t bytes;    /* 0 for a chunk that was never written */
    unsigned skipped; /* a bit for each filter that its writer left out; all if that is unknown */
};

struct h5_grid {
    int rank;      /* of the dataset */
    int64_t inner; /* the length of its second axis if it is folded; else 0 */
    int64_t shape[3];
    int64_t chunk[3];       /* a contiguous dataset is one chunk */
    struct extent *extents; /* chunk by chunk, the last axis fastest; NULL where only HDF5 knows */
};

/* From the dataset's own axes to the grid's. */
void h5_grid_fold_position(const struct h5_grid *grid, const hsize_t *own, int64_t folded[3]);
void h5_grid_fold_lengths(const struct h5_grid *grid, const hsize_t *own, int64_t folded[3]);
/* And back. */
void h5_grid_unfold_position(const struct h5_grid *grid, const int64_t folded[3], hsize_t own[4]);
void h5_grid_unfold_lengths(const struct h5_grid *grid, const int64_t folded[3], hsize_t own[4]);

int64_t h5_grid_chunks(const struct h5_grid *grid);
/* Of the chunk that holds the element at this position. */
struct extent *h5_grid_extent(const struct h5_grid *grid, const int64_t position[3]);

#endif
