/* What the stores of compressed HDF5 share. Each file holds the chunks of consecutive slices, in
 * the order in which they were ready. The ranks agree on where each batch goes, and then write it
 * by themselves. The functions are as in struct volume_store. */
#ifndef IO_VOLUME_STORES_CHUNK_FILES_H
#define IO_VOLUME_STORES_CHUNK_FILES_H

#include "io/file/bulk_file.h"
#include "io/volume/store.h"
#include "io/volume/stores/part_files.h"

/* Such a store's state. */
struct chunk_files {
    struct parts parts; /* with no folder, the one part is the partial file itself */
    struct chunked_file heads[MOST_PARTS];
    struct bulk_file files[MOST_PARTS]; /* open if this rank writes to it */
    int threads;
};

status chunk_files_read(const struct store *store, struct array slices);
status chunk_files_open(struct store *store, const unsigned char *own);
void chunk_files_place(struct store *store, struct range chunks, const int64_t *starts);
status chunk_files_write(const struct store *store, struct range chunks, const void *data);
status chunk_files_close(struct store *store, bool is_whole, int threads);
/* For `publish`: gives each file its index. */
status chunk_files_index(const struct store *store);

#endif
