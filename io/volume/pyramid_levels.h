/* A volume as a pyramid. Each level has the 2 × 2 × 2 means of the one before, and is cut into
 * cubic chunks. A slab is the slices of one layer of chunks, and a shard is a few of a slab's rows
 * of chunks. All this depends only on the volume's shape. No call is collective. */
#ifndef IO_VOLUME_PYRAMID_LEVELS_H
#define IO_VOLUME_PYRAMID_LEVELS_H

#include "core/data/volume.h"
#include "core/encoder.h"

enum { MOST_LEVELS = 32, CHUNK_EDGE = 64 };

struct volume_level {
    int number;               /* 0 is the volume itself */
    struct volume volume;     /* with this level's lengths */
    int64_t factors[3];       /* a voxel's sides along z, y and x, in voxels of level 0 */
    struct chunk_shape chunk; /* a cube, unless the level is thinner than that */
    int64_t across, down;     /* a slab's chunks */
    int64_t shard_down;       /* a shard's rows of chunks; the last may have fewer */
};

int levels_count(const struct volume *volume);
struct volume_level level_of(const struct volume *volume, int number);

/* Slabs and slices are numbered through all times. */
int64_t level_slab_count(const struct volume_level *level);
struct range level_slab(const struct volume_level *level, int64_t slab);
int64_t level_slab_with(const struct volume_level *level, int64_t slice);
/* The one or two slabs of `finer` that a slab of the next level is made from. */
struct range level_finer_slabs(const struct volume_level *finer, const struct volume_level *level,
                               int64_t slab);
/* The slices of the next level that a slab gives. */
struct range level_coarser_slices(const struct volume_level *level, int64_t slab);

/* Chunks are numbered within their slab, with columns changing fastest. */
int64_t level_chunk_count(const struct volume_level *level);
/* The chunks that share a shard with this one. */
struct range level_shard_with(const struct volume_level *level, int64_t chunk);
/* The voxels in one of a slab's rows of chunks, and the most bytes that they take. */
struct box level_chunk_row(const struct volume_level *level, int64_t slab, int64_t row);
int64_t level_chunk_row_bytes(const struct volume_level *level);

/* Encoded chunks that follow each other in one shard. */
struct shard_part {
    const struct volume_level *level;
    int64_t slab;
    const int64_t
        *starts;         /* where each of the slab's chunks begins, and then where the last ends */
    struct range chunks; /* those that are here */
    const char *data;
};

#endif
