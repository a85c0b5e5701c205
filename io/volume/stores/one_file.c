#include "io/volume/stores/one_file.h"

status one_file_reserve(struct store *store, int64_t offset) {
    struct one_file *state = store->state;
    state->offset = offset;
    return bulk_reserve(store->claim->partial, offset + volume_bytes(store->volume));
}

status one_file_read(const struct store *store, struct array slices) {
    const struct one_file *state = store->state;
    const int64_t at = slices.box.frames.start * volume_slice_bytes(store->volume);
    return file_read_part(store->claim->partial, slices.data, array_bytes(slices),
                          state->offset + at);
}

status one_file_open(struct store *store, const unsigned char *own) {
    struct one_file *state = store->state;
    if (!memchr(own, 1, (size_t)volume_count(store->volume)))
        return STATUS_OK;
    return bulk_open(store->claim->partial, state->offset, volume_bytes(store->volume), true,
                     store->request->sync, &state->file);
}

struct grain one_file_grain(const struct store *store, int64_t slice) {
    (void)slice;
    return grain_of_whole(store->volume);
}

status one_file_write(const struct store *store, const struct piece *piece) {
    struct one_file *state = store->state;
    const struct flat_piece flat = piece_flatten(store->volume, piece);
    return bulk_write(&state->file, flat.at, flat.data, flat.bytes);
}

status one_file_close(struct store *store, bool is_whole, int threads) {
    (void)threads;
    struct one_file *state = store->state;
    return bulk_close(&state->file, is_whole);
}

status one_file_check(const struct store *store) {
    return record_check_name(store->request->path);
}

status one_file_publish(const struct store *store, const struct record *record,
                        const uint64_t *checksums) {
    const struct one_file *state = store->state;
    const bool sync = store->request->sync;
    const status result =
        record_save(store->request->path, record, store->volume, state->offset, checksums, sync);
    return result ? result : claim_publish(store->claim, sync);
}
