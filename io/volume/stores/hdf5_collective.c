/* A volume in one HDF5 file, which all ranks write together through MPI-IO, in whole stripes. */
#include "io/file/bulk_file.h"
#include "io/volume/stores/collective_file.h"
#include "io/volume/stores/hdf5_volume.h"

struct state {
    int64_t offset; /* of the first voxel */
    int64_t stripe; /* bytes */
    struct collective_file file;
};

static status create(struct store *store, const struct record *record) {
    struct state *state = store->state;
    const char *partial = store->claim->partial;
    const int64_t bytes = volume_bytes(store->volume);
    /* Whole stripes, and whole huge pages too where the stripe divides one. */
    state->stripe = collective_stripe(partial, store->request->hints);
    if (bulk_alignment(bytes) % state->stripe == 0)
        state->stripe = bulk_alignment(bytes);
    return hdf5_create_single(store, record, state->stripe, &state->offset);
}

/* Some MPI libraries hide a full disk, or hang on it, so the space is always taken first. */
static status reserve(struct store *store) {
    const struct state *state = store->state;
    return bulk_reserve_together(store->ranks, store->claim->partial,
                                 state->offset + volume_bytes(store->volume), store->threads);
}

static status read_slices(const struct store *store, struct array slices) {
    const struct state *state = store->state;
    const int64_t at = slices.box.frames.start * volume_slice_bytes(store->volume);
    return file_read_part(store->claim->partial, slices.data, array_bytes(slices),
                          state->offset + at);
}

static status open_file(struct store *store, const unsigned char *own) {
    (void)own;
    struct state *state = store->state;
    const status prepared = collective_prepare(store->claim->partial, store->volume, &state->file);
    /* On NFS and Lustre, MPI-IO's own locks would wait for ours. The ledger's stands in for it. */
    if (store->ranks->rank == 0)
        claim_unlock(store->claim);
    const status result = claim_agree_opened(store->ranks, store->claim, prepared);
    return result ? result : collective_open(store->ranks, store->request->hints, &state->file);
}

static struct grain grain(const struct store *store, int64_t slice) {
    (void)slice;
    const struct state *state = store->state;
    struct grain stripes = grain_of_whole(store->volume);
    stripes.voxels = state->stripe / sample_bytes(store->volume->type);
    return stripes;
}

static status write_piece(const struct store *store, const struct piece *piece) {
    const struct state *state = store->state;
    const struct flat_piece flat = piece_flatten(store->volume, piece);
    return collective_write(&state->file, flat.at, flat.data, flat.bytes);
}

static status close_file(struct store *store, bool is_whole, int threads) {
    (void)threads;
    struct state *state = store->state;
    return collective_close(&state->file, is_whole && store->request->sync);
}

const struct volume_store hdf5_collective_store = {
    .format = "HDF5",
    .fits_name = hdf5_fits_name,
    .layout = LAYOUT_SINGLE,
    .is_collective = true,
    .state_bytes = sizeof(struct state),
    .resume = hdf5_resume_single,
    .clear = hdf5_clear,
    .apply_hints = hdf5_apply_hints,
    .create = create,
    .create_together = reserve,
    .read = read_slices,
    .open = open_file,
    .grain = grain,
    .write = write_piece,
    .close = close_file,
    .publish = hdf5_publish,
};
