/* A volume as OME-Zarr: a folder with an array for each level of its pyramid. */
#include "io/file/files.h"
#include "io/frames/workers.h"
#include "io/volume/store.h"
#include "io/volume/zarr/zarr_folder.h"
#include "io/volume/zarr/zarr_metadata.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct state {
    unsigned char *to_sync[MOST_LEVELS]; /* marks slabs, from `open` to `close` */
    bool is_open;
    int folder;
};

static const struct folder_contents contents = {
    .noun = "Zarr arrays", .includes = zarr_folder_includes, .remove = zarr_folder_remove};

static struct zarr_array array_of(const struct store *store, struct volume_level level) {
    return (struct zarr_array){.store = store->claim->partial,
                               .version = (enum zarr_version)store->request->zarr_version,
                               .coding = store_coding(store),
                               .level = level};
}

static struct zarr_array array_numbered(const struct store *store, int number) {
    return array_of(store, level_of(store->volume, number));
}

/* Folders that are named by numbers may well be someone's scans. */
static status check(const struct store *store) {
    const char *path = store->request->path;
    if (!path_is_folder(path) || zarr_is_store(path))
        return STATUS_OK;
    struct name_list entries;
    status result = folder_list(path, &entries);
    if (!result && entries.count > 0)
        result = fail_input("the output %s would replace a folder that is not a Zarr store; move "
                            "that, or name another output",
                            path);
    name_list_free(&entries);
    return result;
}

/* The pyramid, and the chunks that reach beyond the volume, take room too. */
static int64_t plain_bytes(const struct volume *volume) {
    int64_t bytes = 0;
    for (int number = 0; number < levels_count(volume); number++) {
        const struct volume_level level = level_of(volume, number);
        bytes += level_slab_count(&level) * level.down * level_chunk_row_bytes(&level);
    }
    return bytes;
}

static status create(struct store *store, const struct record *record) {
    (void)record;
    if (store->volume->type == SAMPLE_FLOAT16)
        log_info(store->observer,
                 "Neuroglancer and Fiji cannot show float16; --dtype uint16 is as small");
    return STATUS_OK;
}

static status read_rows(const struct store *store, const struct volume_level *level,
                        struct array voxels, int threads) {
    const struct zarr_array array = array_of(store, *level);
    return zarr_array_read(&array, voxels, threads);
}

static status open_store(struct store *store, const unsigned char *own) {
    (void)own;
    struct state *state = store->state;
    for (int number = 0; number < levels_count(store->volume); number++) {
        const struct volume_level level = level_of(store->volume, number);
        state->to_sync[number] = memory_zeroed(level_slab_count(&level), 1);
        if (!state->to_sync[number])
            return fail_memory("the list of slabs");
    }
    const status result =
        file_open_shared(store->claim->partial, O_RDONLY | O_DIRECTORY, &state->folder);
    state->is_open = !result;
    return result;
}

static status write_part(const struct store *store, const struct shard_part *part) {
    const struct state *state = store->state;
    const struct zarr_array array = array_of(store, *part->level);
    if (part->chunks.start == 0)
        state->to_sync[part->level->number][part->slab] = 1;
    return zarr_array_write(&array, state->folder, part, store->request->sync);
}

static status describe(const struct store *store, const struct volume_level *level,
                       const uint64_t *checksums) {
    const struct state *state = store->state;
    const struct zarr_array array = array_of(store, *level);
    return zarr_array_save(&array, state->folder, checksums, store->request->sync);
}

struct syncing {
    const struct store *store;
    struct zarr_array array;
};

/* The ranks take turns at the slabs that an earlier job may have left in a cache. */
static status sync_slab(const void *self, int64_t slab, struct buffers *own) {
    (void)own;
    const struct syncing *syncing = self;
    const struct store *store = syncing->store;
    const struct state *state = store->state;
    const bool has_turn = store->is_resumed && slab % store->ranks->size == store->ranks->rank;
    if (!has_turn && !state->to_sync[syncing->array.level.number][slab])
        return STATUS_OK;
    return zarr_array_sync(&syncing->array, slab);
}

static status close_store(struct store *store, bool is_whole, int threads) {
    struct state *state = store->state;
    const bool syncs = is_whole && store->request->sync;
    status result = STATUS_OK;
    for (int number = 0; number < MOST_LEVELS && state->to_sync[number]; number++) {
        const struct syncing syncing = {.store = store, .array = array_numbered(store, number)};
        const struct range slabs = {0, level_slab_count(&syncing.array.level)};
        if (syncs && !result)
            result = workers_run(slabs, threads, sync_slab, &syncing);
        free(state->to_sync[number]);
    }
    if (state->is_open)
        close(state->folder);
    *state = (struct state){0};
    return result;
}

static status confirm(const struct store *store) {
    for (int number = 0; number < levels_count(store->volume); number++) {
        const struct zarr_array array = array_numbered(store, number);
        for (int64_t slab = 0; slab < level_slab_count(&array.level); slab++)
            if (zarr_array_survey(&array, slab))
                return fail_run("the output was changed during the run: %s", status_message());
    }
    return STATUS_OK;
}

static int64_t stored_bytes(const struct store *store) {
    const struct zarr_array full = array_numbered(store, 0);
    int64_t bytes = 0;
    for (int64_t slab = 0; slab < level_slab_count(&full.level); slab++)
        bytes += zarr_array_bytes(&full, slab);
    return bytes;
}

/* From the least to the greatest value in the middle of the coarsest level, where the noise and the
 * outliers are averaged away. */
static status find_window(const struct store *store, double window[2]) {
    const struct zarr_array array = array_numbered(store, levels_count(store->volume) - 1);
    const struct volume_level *level = &array.level;
    const struct box box = level_chunk_row(level, level_slab_count(level) / 2, level->down / 2);
    void *voxels = malloc((size_t)level_chunk_row_bytes(level));
    const status result =
        voxels ? zarr_array_read(&array, array_dense(voxels, level->volume.type, box), 1)
               : fail_memory("a row of chunks");
    window[0] = INFINITY;
    window[1] = -INFINITY;
    for (int64_t i = 0; i < box_size(box) && !result; i++) {
        window[0] = fmin(window[0], sample_load(level->volume.type, voxels, i));
        window[1] = fmax(window[1], sample_load(level->volume.type, voxels, i));
    }
    if (!(window[1] > window[0] && isfinite(window[1] - window[0]))) {
        window[0] = 0;
        window[1] = fmax(1, volume_top_level(level->volume.type));
    }
    free(voxels);
    return result;
}

static status publish(const struct store *store, const struct record *record,
                      const uint64_t *checksums) {
    const bool sync = store->request->sync;
    const struct zarr_array full = array_numbered(store, 0);
    double window[2];
    int folder = -1;
    if (find_window(store, window) ||
        file_open_shared(store->claim->partial, O_RDONLY | O_DIRECTORY, &folder))
        return STATUS_FAILED;
    status result = zarr_array_save(&full, folder, NULL, sync);
    if (!result)
        result = zarr_group_save(&full, folder, window,
                                 record_describe(record, store->volume, checksums), sync);
    close(folder);
    if (!result && check(store))
        return STATUS_FAILED;
    return result ? result : claim_publish(store->claim, sync);
}

static const struct pyramid_store pyramid = {
    .read = read_rows, .write = write_part, .describe = describe, .stored_bytes = stored_bytes};

const struct volume_store zarr_store = {
    .format = "Zarr",
    .fits_name = zarr_is_name,
    .layout = LAYOUT_SINGLE,
    .cargo = CARGO_PYRAMID,
    .contents = &contents,
    .state_bytes = sizeof(struct state),
    .check = check,
    .plain_bytes = plain_bytes,
    .create = create,
    .open = open_store,
    .pyramid = &pyramid,
    .close = close_store,
    .confirm = confirm,
    .publish = publish,
};
