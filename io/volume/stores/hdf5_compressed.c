/* A volume in one HDF5 file, as deflated chunks. */
#include "io/volume/stores/chunk_files.h"
#include "io/volume/stores/hdf5_volume.h"

static status inspect(struct store *store) {
    struct chunk_files *state = store->state;
    return chunk_tree_inspect(store->claim->partial, VOLUME_DATASET, &state->heads[0]);
}

static bool resume(struct store *store) {
    return hdf5_is_made(store) && !inspect(store);
}

static status create(struct store *store, const struct record *record) {
    struct chunk_files *state = store->state;
    parts_cut(store->volume, volume_count(store->volume), &state->parts);
    if (store->is_resumed)
        return STATUS_OK;
    const status result = volume_create_chunked(store->claim->partial, store->volume, record);
    return result ? result : inspect(store);
}

static status publish(const struct store *store, const struct record *record,
                      const uint64_t *checksums) {
    const status result = chunk_files_index(store);
    return result ? result : hdf5_publish(store, record, checksums);
}

const struct volume_store hdf5_compressed_store = {
    .format = "HDF5",
    .fits_name = hdf5_fits_name,
    .layout = LAYOUT_SINGLE,
    .cargo = CARGO_CHUNKS,
    .state_bytes = sizeof(struct chunk_files),
    .resume = resume,
    .clear = hdf5_clear,
    .apply_hints = hdf5_apply_hints,
    .create = create,
    .read = chunk_files_read,
    .open = chunk_files_open,
    .place = chunk_files_place,
    .write_chunks = chunk_files_write,
    .close = chunk_files_close,
    .publish = publish,
};
