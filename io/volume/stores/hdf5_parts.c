/* A volume in many HDF5 files under one virtual dataset, so that writers seldom share a file. */
#include "io/file/bulk_file.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_write.h"
#include "io/volume/stores/hdf5_volume.h"
#include "io/volume/stores/in_parts.h"
#include "io/volume/stores/part_files.h"

#include <stdlib.h>

/* Longer parts leave too few of them in the pipeline at once for a thread each. */
enum { MOST_SLICES_FOR_ONE_THREAD = 32 };

struct state {
    struct parts parts;
    int64_t offsets[MOST_PARTS];        /* of each part's first voxel */
    struct bulk_file files[MOST_PARTS]; /* open if this rank writes to it */
};

static int64_t part_bytes(const struct store *store, int64_t part) {
    const struct state *state = store->state;
    return range_length(parts_slices(&state->parts, store->volume, part)) *
           volume_slice_bytes(store->volume);
}

/* A part that is lost or damaged is made anew. */
static status create_part(struct store *store, int64_t part, const char *path) {
    struct state *state = store->state;
    int64_t *offset = &state->offsets[part];
    status result = STATUS_OK;
    *offset = store->is_resumed ? h5_find_bulk(path, VOLUME_DATASET) : -1;
    if (*offset < 0)
        result = parts_create_one(path, &state->parts, store->volume, part, offset);
    return result ? result : bulk_reserve(path, *offset + part_bytes(store, part));
}

static status create_parts(struct store *store) {
    struct state *state = store->state;
    const status result = in_parts_create_each(store, create_part);
    if (!result)
        ranks_reduce(store->ranks, state->offsets, MOST_PARTS, SAMPLE_INT64, REDUCE_MAX);
    return result;
}

static status read_slices(const struct store *store, struct array slices) {
    const struct state *state = store->state;
    const int64_t first = slices.box.frames.start;
    const int64_t part = first / state->parts.slices_each;
    const int64_t at = first % state->parts.slices_each * volume_slice_bytes(store->volume);
    char *path = parts_path(store->request->path, &state->parts, part);
    if (!path)
        return fail_memory("a path");
    const status result =
        file_read_part(path, slices.data, array_bytes(slices), state->offsets[part] + at);
    free(path);
    return result;
}

static status open_parts(struct store *store, const unsigned char *own) {
    struct state *state = store->state;
    const bool is_crowded = state->parts.slices_each > MOST_SLICES_FOR_ONE_THREAD;
    status result = STATUS_OK;
    for (int64_t part = 0; part < state->parts.count && !result; part++) {
        const struct range slices = parts_slices(&state->parts, store->volume, part);
        if (!memchr(own + slices.start, 1, (size_t)range_length(slices)))
            continue;
        char *path = parts_path(store->request->path, &state->parts, part);
        if (!path)
            return fail_memory("a path");
        result = bulk_open(path, state->offsets[part], part_bytes(store, part), is_crowded,
                           store->request->sync, &state->files[part]);
        free(path);
    }
    return result;
}

/* Threads that share a part which is not mapped would only queue on its lock. */
static struct grain grain(const struct store *store, int64_t slice) {
    const struct state *state = store->state;
    const int64_t part = slice / state->parts.slices_each;
    return (struct grain){.slices = parts_slices(&state->parts, store->volume, part),
                          .voxels = 1,
                          .is_for_one_thread = !state->files[part].mapping};
}

static status write_piece(const struct store *store, const struct piece *piece) {
    struct state *state = store->state;
    const struct flat_piece flat = piece_flatten(store->volume, piece);
    const int64_t each = state->parts.slices_each * volume_slice_bytes(store->volume);
    return bulk_write(&state->files[flat.at / each], flat.at % each, flat.data, flat.bytes);
}

static status close_parts(struct store *store, bool is_whole, int threads) {
    struct state *state = store->state;
    return bulk_close_all(state->files, state->parts.count, is_whole, threads);
}

const struct volume_store hdf5_parts_store = {
    .format = "HDF5",
    .fits_name = hdf5_fits_name,
    .layout = LAYOUT_PARTS,
    .state_bytes = sizeof(struct state),
    .resume = in_parts_resume,
    .clear = hdf5_clear,
    .create = in_parts_create,
    .create_together = create_parts,
    .read = read_slices,
    .open = open_parts,
    .grain = grain,
    .write = write_piece,
    .close = close_parts,
    .confirm = in_parts_confirm,
    .publish = in_parts_publish,
    .abandon = in_parts_abandon,
};
