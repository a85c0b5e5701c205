/* How one dataset of frames is stored, known well enough to read it with pread. No call is
 * collective. */
#ifndef IO_HDF5_H5_LAYOUT_H
#define IO_HDF5_H5_LAYOUT_H

#include "io/hdf5/h5_filters.h"
#include "io/hdf5/h5_grid.h"
#include "io/hdf5/h5_virtual.h"

struct h5_layout {
    struct h5_grid grid;
    enum sample_type type;
    bool swapped; /* stored in the other byte order */
    enum codec codec;
    struct h5_filters filters;
    bool is_chunked, is_virtual;
    bool is_external; /* its values are in files of raw data */
};

/* With `folds`, the dataset is a series. Free the grid's extents even after failure. */
status h5_layout_read(hid_t dataset, const struct h5_location *location, bool folds,
                      struct h5_layout *layout);
/* Makes HDF5 read the values, as `type`. */
void h5_layout_leave_to_library(struct h5_layout *layout, enum sample_type type);

static inline int64_t h5_layout_chunk_bytes(const struct h5_layout *layout) {
    const int64_t *chunk = layout->grid.chunk;
    return chunk[0] * chunk[1] * chunk[2] * sample_bytes(layout->type);
}

#endif
