/* Making HDF5 files and their small items. No call is collective. */
#ifndef IO_HDF5_H5_WRITE_H
#define IO_HDF5_H5_WRITE_H

#include "io/hdf5/h5.h"

/* These return false on failure. Groups along `name` are made as needed. */
bool h5_write_text(hid_t location, const char *name, const char *text);
bool h5_write_array(hid_t location, const char *name, hid_t type, int rank, const hsize_t *shape,
                    const void *values);
/* An array of doubles with one attribute. */
bool h5_write_described(hid_t file, const char *name, int rank, const hsize_t *shape,
                        const double *values, const char *attribute, const char *text);
bool h5_set_text(hid_t object, const char *attribute, const char *text);
/* In these two, a count of 0 makes a scalar. */
bool h5_set_texts(hid_t object, const char *attribute, hsize_t count, const char *const *texts);
bool h5_set_numbers(hid_t object, const char *attribute, hid_t type, hsize_t count,
                    const void *values);
hid_t h5_create_dataset(hid_t location, const char *name, hid_t type, hid_t space,
                        hid_t properties);

/* A contiguous dataset whose space is allocated but not filled, so that it can be written as
 * plain bytes, from `offset` on, once the file is closed. */
hid_t h5_create_bulk(hid_t file, const char *name, enum sample_type type, int rank,
                     const int64_t *shape, int64_t *offset);
/* That offset, from the closed file; −1 if the file or the dataset is not whole. */
int64_t h5_find_bulk(const char *path, const char *name);
hid_t h5_space_of(int rank, const int64_t *shape);
/* Truncates or creates a file, whose large datasets will start at multiples of `alignment`. */
hid_t h5_create_file(const char *path, int64_t alignment);
/* Closes a new file. `good` is false if making its contents failed. */
status h5_finish_file(hid_t file, const char *path, bool good);

#endif
