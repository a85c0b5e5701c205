#include "io/volume/stores/hdf5_volume.h"

#include "io/file/files.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_write.h"
#include "io/volume/stores/collective_file.h"
#include "io/volume/stores/part_files.h"

bool hdf5_fits_name(const char *path) {
    return volume_check_name(path) == STATUS_OK;
}

bool hdf5_is_made(const struct store *store) {
    return h5_find_bulk(store->claim->partial, VOLUME_CHECKSUMS) > 0;
}

bool hdf5_resume_single(struct store *store) {
    return hdf5_is_made(store) && h5_find_bulk(store->claim->partial, VOLUME_DATASET) >= 0;
}

status hdf5_create_single(const struct store *store, const struct record *record, int64_t alignment,
                          int64_t *offset) {
    const char *partial = store->claim->partial;
    const status result = store->is_resumed
                              ? STATUS_OK
                              : volume_create_single(partial, store->volume, record, alignment);
    if (result)
        return result;
    *offset = h5_find_bulk(partial, VOLUME_DATASET);
    if (*offset < 0)
        return fail_run("cannot read %s, just after making it: %s", partial, h5_error());
    return STATUS_OK;
}

void hdf5_clear(const struct store *store) {
    struct parts stale;
    parts_find(store->claim->partial, store->request->path, &stale);
    parts_remove(store->request->path, &stale);
}

void hdf5_apply_hints(const struct store *store) {
    collective_create(store->observer, store->claim->partial, store->request->hints);
}

static status write_checksums(const struct claim *claim, const uint64_t *checksums, int64_t count) {
    const int64_t offset = h5_find_bulk(claim->partial, VOLUME_CHECKSUMS);
    if (offset <= 0)
        return fail_run("cannot read %s, to store its checksums: %s", claim->partial, h5_error());
    file_forget_pages(claim->descriptor, claim->partial);
    return file_write_at(claim->descriptor, claim->partial, checksums,
                         count * (int64_t)sizeof *checksums, offset);
}

status hdf5_publish(const struct store *store, const struct record *record,
                    const uint64_t *checksums) {
    (void)record; /* it was written with the file */
    status result = write_checksums(store->claim, checksums, volume_count(store->volume));
    if (result)
        return result;
    struct parts replaced;
    parts_find_replaced(store->request->path, &replaced);
    result = claim_publish(store->claim, store->request->sync);
    if (!result)
        parts_remove(store->request->path, &replaced);
    return result;
}
