/* A volume in many HDF5 files of deflated chunks, under one virtual dataset. */
#include "io/volume/stores/chunk_files.h"
#include "io/volume/stores/hdf5_volume.h"
#include "io/volume/stores/in_parts.h"

/* A part that is lost or damaged is made anew. */
static status create_part(struct store *store, int64_t part, const char *path) {
    struct chunk_files *state = store->state;
    struct chunked_file *head = &state->heads[part];
    if (store->is_resumed && !chunk_tree_inspect(path, VOLUME_DATASET, head))
        return STATUS_OK;
    const status result = parts_create_chunked(path, &state->parts, store->volume, part);
    return result ? result : chunk_tree_inspect(path, VOLUME_DATASET, head);
}

static status create_parts(struct store *store) {
    struct chunk_files *state = store->state;
    const status result = in_parts_create_each(store, create_part);
    const int numbers = MOST_PARTS * sizeof(struct chunked_file) / sizeof(int64_t);
    if (!result)
        ranks_reduce(store->ranks, state->heads, numbers, SAMPLE_INT64, REDUCE_MAX);
    return result;
}

static status publish(const struct store *store, const struct record *record,
                      const uint64_t *checksums) {
    const status result = chunk_files_index(store);
    return result ? result : in_parts_publish(store, record, checksums);
}

const struct volume_store hdf5_compressed_parts_store = {
    .format = "HDF5",
    .fits_name = hdf5_fits_name,
    .layout = LAYOUT_PARTS,
    .cargo = CARGO_CHUNKS,
    .state_bytes = sizeof(struct chunk_files),
    .resume = in_parts_resume,
    .clear = hdf5_clear,
    .create = in_parts_create,
    .create_together = create_parts,
    .read = chunk_files_read,
    .open = chunk_files_open,
    .place = chunk_files_place,
    .write_chunks = chunk_files_write,
    .close = chunk_files_close,
    .confirm = in_parts_confirm,
    .publish = publish,
    .abandon = in_parts_abandon,
};
