/* One level of an OME-Zarr store: the files that hold its chunks. In 0.5 (Zarr 3) a file is a
 * shard, with an index at its end; in 0.4 (Zarr 2) it is a chunk. A compressed chunk is a Blosc
 * frame. Any thread may call, and no call is collective. */
#ifndef IO_VOLUME_ZARR_ZARR_ARRAY_H
#define IO_VOLUME_ZARR_ZARR_ARRAY_H

#include "core/request/output_request.h"
#include "io/file/paths.h"
#include "io/volume/pyramid_levels.h"

struct zarr_array {
    const char *store; /* the path of the store's folder */
    enum zarr_version version;
    enum coding coding;
    struct volume_level level;
};

/* `folder` is the store, opened. A shard's parts may come in any order. With `will_sync`, the
 * disk starts on them at once. */
status zarr_array_write(const struct zarr_array *array, int folder, const struct shard_part *part,
                        bool will_sync);
/* Makes a slab's files, and the folders that lead to them, durable. */
status zarr_array_sync(const struct zarr_array *array, int64_t slab);

/* Fills an array of whole rows that lie within one slab. */
status zarr_array_read(const struct zarr_array *array, struct array voxels, int threads);
/* Fails unless all of a slab's files are there, and are as long as they should be. It reads no
 * voxels. As in reading, STATUS_BAD_INPUT means damage, and STATUS_FAILED that there is no telling.
 */
status zarr_array_survey(const struct zarr_array *array, int64_t slab);
/* The length of the slab's files. */
int64_t zarr_array_bytes(const struct zarr_array *array, int64_t slab);

#endif
