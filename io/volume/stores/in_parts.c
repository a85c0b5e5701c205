#include "io/volume/stores/in_parts.h"

#include "io/file/paths.h"
#include "io/volume/stores/hdf5_volume.h"
#include "io/volume/stores/part_files.h"

#include <stdlib.h>

bool in_parts_resume(struct store *store) {
    struct parts *parts = store->state;
    if (!hdf5_is_made(store) || store->slices_per_part < 1)
        return false;
    parts_find(store->claim->partial, store->request->path, parts);
    parts_cut(store->volume, store->slices_per_part, parts);
    return *parts->folder != '\0';
}

static status create_main_file(struct store *store, const struct record *record) {
    struct parts *parts = store->state;
    const char *partial = store->claim->partial;
    const status result = parts_plan(store->request->path, store->volume, parts);
    store->slices_per_part = parts->slices_each;
    return result ? result : parts_create_main(partial, parts, store->volume, record);
}

status in_parts_create(struct store *store, const struct record *record) {
    const struct parts *parts = store->state;
    const status result = store->is_resumed ? STATUS_OK : create_main_file(store, record);
    return result ? result : parts_make_folder(store->request->path, parts);
}

status in_parts_create_each(struct store *store,
                            status (*create_part)(struct store *store, int64_t part,
                                                  const char *path)) {
    const struct parts *parts = store->state;
    const struct ranks *ranks = store->ranks;
    status result = STATUS_OK;
    for (int64_t part = ranks->rank; part < parts->count && !result; part += ranks->size) {
        char *path = parts_path(store->request->path, parts, part);
        result = path ? create_part(store, part, path) : fail_memory("a path");
        free(path);
    }
    return ranks_agree(ranks, result);
}

status in_parts_confirm(const struct store *store) {
    const struct parts *parts = store->state;
    status result = STATUS_OK;
    for (int64_t part = 0; part < parts->count && !result; part++) {
        char *path = parts_path(store->request->path, parts, part);
        result = path ? path_confirm(path) : fail_memory("a path");
        free(path);
    }
    return result;
}

status in_parts_publish(const struct store *store, const struct record *record,
                        const uint64_t *checksums) {
    const struct parts *parts = store->state;
    if (store->request->sync)
        parts_sync_folder(store->request->path, parts);
    return hdf5_publish(store, record, checksums);
}

/* Where there are no locks, another job may have finished and published this work. */
void in_parts_abandon(const struct store *store) {
    const struct parts *parts = store->state;
    const char *path = store->request->path;
    struct parts published;
    parts_find(path, path, &published);
    if (strcmp(published.folder, parts->folder) != 0)
        parts_remove(path, parts);
}
