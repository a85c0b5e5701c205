/* The tree of files that is a Zarr store. A key is a path within it. No call is collective. */
#ifndef IO_VOLUME_ZARR_ZARR_FOLDER_H
#define IO_VOLUME_ZARR_ZARR_FOLDER_H

#include "core/numbers.h"
#include "io/file/paths.h"

/* True for a name that ends in .zarr or .zarr/. */
bool zarr_is_name(const char *path);
/* True if the folder has the file that marks a Zarr group or array. */
bool zarr_is_store(const char *path);
/* True if that is how to read it: it is a store, or has the name of one and no record beside it,
 * as a folder of TIFFs would. */
bool zarr_is_meant(const char *path);
struct path zarr_path(const char *store, const char *key);

/* True for the names at the top of a store of ours. */
bool zarr_folder_includes(const char *name);
/* Removes those, with all that is below them, and then the folder if it is empty. It follows no
 * link. */
void zarr_folder_remove(const char *store);
/* Makes everything below a key durable, and the folders above it. */
status zarr_folder_sync(const char *store, const char *key);

/* A file that is being written. Set the first three fields. */
struct zarr_file {
    const char *store;
    int folder; /* files go to the store that was opened, even if another has taken its name */
    bool will_sync;
    struct path path; /* for messages */
    int descriptor;
};

/* Makes it, and the folders above it, unless they are there. Close it even after failure. */
status zarr_file_open(struct zarr_file *file, const char *key);
status zarr_file_write(const struct zarr_file *file, const void *data, int64_t bytes,
                       int64_t offset);
/* Cuts off what an earlier job may have left beyond that length. */
status zarr_file_end(const struct zarr_file *file, int64_t bytes);
/* Gives the first failure. */
status zarr_file_close(struct zarr_file *file, status so_far);

#endif
