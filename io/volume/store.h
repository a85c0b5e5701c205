/* A form in which a volume lies on the disk. Each has one table, a `struct volume_store`, in a file
 * of its own in stores/, and nothing else that writes asks which one it has. Reading back goes by
 * the name: see volume_input.c and record.c. The lock, the ledger and the agreement between ranks
 * are left to volume_output.h. */
#ifndef IO_VOLUME_STORE_H
#define IO_VOLUME_STORE_H

#include "core/request/output_request.h"
#include "io/file/claim.h"
#include "io/hdf5/chunk_tree.h"
#include "io/volume/piece.h"
#include "io/volume/pyramid_levels.h"
#include "io/volume/record.h"

/* What a store is given: one output, on one rank. */
struct store {
    struct observer *observer;
    const struct ranks *ranks;
    const struct output_request *request;
    const struct volume *volume;
    struct claim *claim;     /* the work is in claim->partial until it is published */
    bool is_resumed;         /* that work is an earlier job's, and stays */
    int64_t slices_per_part; /* for a store that chooses this; the ledger keeps it */
    int threads;             /* of this rank, from `create` on */
    /* Of all chunks, where that is the cargo: each that is there, or that this rank has placed.
     * The ledger keeps them. */
    struct chunk_place *places;
    void *state; /* the store's own, zeroed at first */
};

/* How the volume may be cut into pieces, around some slice. */
struct grain {
    struct range slices; /* those that are stored together; no piece reaches beyond them */
    int64_t voxels;      /* pieces should begin at multiples of so many, from the first of those */
    bool is_for_one_thread; /* those slices are best written by one thread, piece after piece */
};

/* What a store is given of each batch. All but plain voxels are made on the device, by a coder
 * (run/engine/slice_coder.h). */
enum cargo {
    CARGO_VOXELS, /* through `grain` and `write` */
    CARGO_CHUNKS, /* deflated, cut as in slice_chunks.h; through `place` and `write_chunks` */
    CARGO_PYRAMID /* cubic chunks of each level in pyramid_levels.h; through `pyramid` */
};

/* What takes the place of `read`, `grain` and `write`. A rank is given whole slabs. */
struct pyramid_store {
    /* Any thread may call. The voxels are whole rows within one slab. */
    status (*read)(const struct store *store, const struct volume_level *level, struct array voxels,
                   int threads);
    /* Any thread may call. */
    status (*write)(const struct store *store, const struct shard_part *part);
    /* On rank 0, before `close`, for each level but the first: stores its slices' checksums. */
    status (*describe)(const struct store *store, const struct volume_level *level,
                       const uint64_t *checksums);
    /* On rank 0, before publishing: the length of the files of level 0. */
    int64_t (*stored_bytes)(const struct store *store);
};

/* The calls are listed in the order in which they come. Those marked "optional" may be NULL. */
struct volume_store {
    const char *format; /* for messages */
    bool (*fits_name)(const char *path);
    enum layout layout;
    enum cargo cargo;
    bool is_collective;                     /* all ranks call `write` together, in rounds */
    const struct folder_contents *contents; /* NULL unless the output is a folder */
    size_t state_bytes;

    /* On rank 0, optional. Refuses to replace what is not ours, beyond what the claim checks. */
    status (*check)(const struct store *store);
    /* On rank 0, optional. Refuses a volume that the format cannot hold. */
    status (*check_volume)(const struct volume *volume);
    /* Optional. The room that uncompressed voxels take, where that is more than their own. */
    int64_t (*plain_bytes)(const struct volume *volume);
    /* On rank 0, optional. False if an earlier job's work is too damaged to be taken up. */
    bool (*resume)(struct store *store);
    /* On rank 0, optional. Removes what an earlier job left outside the partial file. */
    void (*clear)(const struct store *store);
    /* On rank 0, optional. Makes the empty partial file, where the request has hints for that. */
    void (*apply_hints)(const struct store *store);
    /* On rank 0, optional. Makes the files that are not there, and reserves their space. The state
     * is then copied to all ranks, so it must hold no pointers yet. */
    status (*create)(struct store *store, const struct record *record);
    /* Collective, optional. The same for files that are too many or too large for one rank. */
    status (*create_together)(struct store *store);

    /* Any thread may call, from now until publishing. The box is whole slices, within one grain. */
    status (*read)(const struct store *store, struct array slices);

    /* Collective. Opens the files for writing; this rank will write the slices marked in `own`. */
    status (*open)(struct store *store, const unsigned char *own);
    struct grain (*grain)(const struct store *store, int64_t slice);
    /* Any thread may call; but in a collective store only the main one does, with an empty piece
     * if its rank has none ready. */
    status (*write)(const struct store *store, const struct piece *piece);
    /* Collective. Finds room for this rank's next chunks, which may be none, and sets their
     * `places`. `starts` says where each begins among the others, and then where the last ends. */
    void (*place)(struct store *store, struct range chunks, const int64_t *starts);
    /* Any thread may call. The chunks were placed together, and follow each other in `data`. */
    status (*write_chunks)(const struct store *store, struct range chunks, const void *data);
    const struct pyramid_store *pyramid;
    /* On all ranks, even if `open` failed or never came. Syncs, if it `is_whole` and that is asked.
     */
    status (*close)(struct store *store, bool is_whole, int threads);

    /* On rank 0, optional. Fails if a file other than the partial one has gone meanwhile. */
    status (*confirm)(const struct store *store);
    /* On rank 0. Stores the slices' checksums, and the record if `create` did not, and publishes
     * the claim. */
    status (*publish)(const struct store *store, const struct record *record,
                      const uint64_t *checksums);
    /* On rank 0, optional. Removes what this job made outside the partial file. */
    void (*abandon)(const struct store *store);
};

static inline enum coding store_coding(const struct store *store) {
    return store->request->compression == COMPRESS_NONE ? CODING_PLAIN : CODING_DEFLATE;
}

/* The grain of a store that takes any piece. */
static inline struct grain grain_of_whole(const struct volume *volume) {
    return (struct grain){.slices = {0, volume_count(volume)}, .voxels = 1};
}

#endif
