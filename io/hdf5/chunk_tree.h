/* A compressed dataset whose chunks are written behind HDF5's back, by many threads and ranks,
 * which the library cannot do. HDF5 makes the file with no chunks, and they are added past its end.
 * Their index comes last, so no kill can leave half of one. No call is collective. */
#ifndef IO_HDF5_CHUNK_TREE_H
#define IO_HDF5_CHUNK_TREE_H

#include "core/sample.h"
#include "core/status.h"
#include "io/hdf5/h5_library.h"

/* The bytes of a file that hold a chunk; none if it was never written. */
struct chunk_place {
    int64_t offset, bytes;
};

struct chunked_shape {
    enum sample_type type;
    int rank;
    int64_t lengths[4], chunk[4];
};

/* Its filters are shuffle and deflate. The file is from h5_create_file. */
h5_handle chunk_tree_create_dataset(h5_handle file, const char *name,
                                    const struct chunked_shape *shape);

/* Of a closed file with such a dataset. */
struct chunked_file {
    int64_t root_field; /* where the dataset's header has the address of its index */
    int64_t end;        /* of all that the file holds; chunks may be put from here on */
};

/* Fails if the file or the dataset is not whole. */
status chunk_tree_inspect(const char *path, const char *name, struct chunked_file *file);
/* Writes the index at the file's `end`, and ends the file there. `places` has all the chunks, with
 * the last axis changing fastest. Any thread may call. */
status chunk_tree_write(const char *path, struct chunked_file file,
                        const struct chunked_shape *shape, const struct chunk_place *places,
                        bool sync);

#endif
