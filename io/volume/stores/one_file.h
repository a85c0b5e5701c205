/* What the stores share whose voxels are one run of bytes in the partial file, which every thread
 * writes to by itself. The functions are as in struct volume_store. */
#ifndef IO_VOLUME_STORES_ONE_FILE_H
#define IO_VOLUME_STORES_ONE_FILE_H

#include "io/file/bulk_file.h"
#include "io/volume/store.h"

/* Such a store's state. */
struct one_file {
    int64_t offset; /* of the first voxel */
    struct bulk_file file;
};

/* For `create`: notes where the voxels begin, and takes their space. */
status one_file_reserve(struct store *store, int64_t offset);

status one_file_read(const struct store *store, struct array slices);
status one_file_open(struct store *store, const unsigned char *own);
struct grain one_file_grain(const struct store *store, int64_t slice);
status one_file_write(const struct store *store, const struct piece *piece);
status one_file_close(struct store *store, bool is_whole, int threads);
/* For a file whose record lies beside it. */
status one_file_check(const struct store *store);
status one_file_publish(const struct store *store, const struct record *record,
                        const uint64_t *checksums);

#endif
