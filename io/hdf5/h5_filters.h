/* The filters of a dataset, and how to undo those that we know. No call is collective. */
#ifndef IO_HDF5_H5_FILTERS_H
#define IO_HDF5_H5_FILTERS_H

#include "io/frames/codec.h"
#include "io/hdf5/h5.h"

/* The numbers that The HDF Group has given to plugins. */
enum {
    FILTER_BZIP2 = 307,
    FILTER_LZF = 32000,
    FILTER_BLOSC = 32001,
    FILTER_LZ4 = 32004,
    FILTER_BITSHUFFLE = 32008,
    FILTER_ZSTANDARD = 32015
};

struct h5_filter {
    H5Z_filter_t number;
    unsigned values[8]; /* its parameters, and then zeros */
};

/* What a filter compresses with: CODEC_NONE if it does not, and CODEC_LIBRARY if we cannot tell. */
enum codec h5_filter_codec(const struct h5_filter *filter);
/* Only of bitshuffle. */
int64_t h5_filter_element_bytes(const struct h5_filter *filter);
int64_t h5_filter_block_bytes(const struct h5_filter *filter);

/* We undo one compressor, which may come after HDF5's shuffle and before its checksum. */
struct h5_filters {
    enum codec compressor; /* CODEC_NONE with no filters; CODEC_LIBRARY for any other series */
    bool has_shuffle, has_checksum;
    int64_t element_bytes;
    int64_t block_bytes; /* if bitshuffle is the only filter, and compresses; else 0 */
    bool shrink_zeros;   /* they are known to store a chunk of zeros in little room */
};

struct h5_filters h5_filters_of(hid_t properties, int64_t element_bytes);
/* Fails unless HDF5 itself can undo them all. */
status h5_filters_check(hid_t properties, const char *path, const char *name);

/* A chunk as it is in the file. */
struct filtered_chunk {
    const char *data;
    int64_t bytes;
    unsigned skipped; /* a bit for each filter that its writer left out */
};

/* Gives exactly `bytes` bytes; `spare` is as large. The message for a damaged chunk names neither
 * it nor its file. Any thread may call. */
status h5_filters_undo(const struct h5_filters *filters, struct filtered_chunk chunk, void *spare,
                       void *decoded, int64_t bytes);

#endif
