#include "io/volume/zarr/zarr_input.h"

#include "core/checksum.h"
#include "io/frames/workers.h"
#include "io/volume/piece.h"
#include "io/volume/zarr/zarr_metadata.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static const int64_t most_kept_bytes = 128 * MEBIBYTE;

/* Slices that were decoded together. */
struct kept_slices {
    struct range slices;
    struct scratch room;
};

struct zarr_input {
    struct zarr_array full;
    int levels;
    pthread_mutex_t lock;       /* guards what is kept */
    struct kept_slices kept[2]; /* threads that read in order are on both sides of a border */
};

status zarr_input_open(struct volume_input *input) {
    struct zarr_input *zarr = input->zarr = malloc(sizeof *zarr);
    if (!zarr)
        return fail_memory("a Zarr store");
    *zarr =
        (struct zarr_input){.full = {.store = input->path, .level = level_of(&input->volume, 0)},
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    return zarr_group_load(&zarr->full, &zarr->levels);
}

void zarr_input_close(struct volume_input *input) {
    for (size_t i = 0; input->zarr && i < COUNT_OF(input->zarr->kept); i++)
        scratch_free(&input->zarr->kept[i].room);
    free(input->zarr);
}

static status keep(const struct zarr_array *full, struct range slices, struct kept_slices *kept) {
    const struct volume *volume = &full->level.volume;
    status result = scratch_reserve(&kept->room, range_length(slices) * volume_slice_bytes(volume));
    if (!result)
        result = zarr_array_read(full, piece_slices(volume, slices, kept->room.data),
                                 omp_get_max_threads());
    kept->slices = result ? (struct range){0, 0} : slices;
    return result;
}

status zarr_input_read(const struct volume_input *input, int64_t slice, void *data) {
    struct zarr_input *zarr = input->zarr;
    const struct volume_level *level = &zarr->full.level;
    const int64_t bytes = volume_slice_bytes(&input->volume);
    const int64_t slab = level_slab_with(level, slice);
    const struct range all = level_slab(level, slab);
    const int64_t each = clamped(most_kept_bytes / bytes, 1, level->chunk.frames);
    const int64_t group = (slice - all.start) / each;
    struct kept_slices *kept =
        &zarr->kept[(slab * divide_up(level->chunk.frames, each) + group) % 2];
    status result = STATUS_OK;
    pthread_mutex_lock(&zarr->lock);
    if (!range_holds(kept->slices, slice))
        result = keep(&zarr->full, range_group(all, each, group), kept);
    if (!result)
        memcpy(data, kept->room.data + (slice - kept->slices.start) * bytes, (size_t)bytes);
    pthread_mutex_unlock(&zarr->lock);
    return result;
}

static struct zarr_array array_numbered(const struct volume_input *input, int number) {
    struct zarr_array array = input->zarr->full;
    array.level = level_of(&input->volume, number);
    return array;
}

/* The first slice of level 0 that a slab is made from. */
static int64_t slab_origin(const struct volume_input *input, const struct volume_level *level,
                           int64_t slab) {
    const int64_t slice = level_slab(level, slab).start;
    return slice / level->volume.slices * input->volume.slices +
           slice % level->volume.slices * level->factors[0];
}

/* Only level 0 has the volume's own slices to name. */
static void note_damage(const struct volume_level *level, enum damage_grade grade,
                        struct range slices, struct damage *damage) {
    damage_note(damage, grade, level->number == 0 ? slices : (struct range){0, 0});
}

void zarr_input_survey(const struct volume_input *input, struct range slices,
                       struct damage *damage) {
    for (int number = 0; number < input->zarr->levels; number++) {
        const struct zarr_array array = array_numbered(input, number);
        const status described = zarr_array_load(&array, NULL);
        if (described)
            damage_note(damage, described == STATUS_FAILED ? DAMAGE_ALTERED : DAMAGE_LOST,
                        (struct range){0, 0});
        for (int64_t slab = 0; slab < level_slab_count(&array.level); slab++) {
            if (!range_holds(slices, slab_origin(input, &array.level, slab)))
                continue;
            const status found = zarr_array_survey(&array, slab);
            if (found)
                note_damage(&array.level, found == STATUS_FAILED ? DAMAGE_UNKNOWN : DAMAGE_LOST,
                            level_slab(&array.level, slab), damage);
        }
    }
}

/* Compares a slab with its level's checksums, a row of chunks at a time. */
static void check_slab(const struct zarr_array *array, int64_t slab, const uint64_t *expected,
                       void *chunk_row, int threads, struct damage *damage) {
    const struct volume_level *level = &array->level;
    const struct range slices = level_slab(level, slab);
    uint64_t sums[CHUNK_EDGE] = {0};
    for (int64_t row = 0; row < level->down; row++) {
        const struct array voxels =
            array_dense(chunk_row, level->volume.type, level_chunk_row(level, slab, row));
        if (zarr_array_read(array, voxels, threads)) {
            note_damage(level, DAMAGE_LOST, slices, damage);
            return;
        }
#pragma omp parallel for num_threads(threads)
        for (int64_t slice = slices.start; slice < slices.stop; slice++)
            sums[slice - slices.start] += checksum_of_rows(voxels, slice);
    }
    for (int64_t slice = slices.start; slice < slices.stop; slice++) {
        if (sums[slice - slices.start] == expected[slice])
            continue;
        status_set_message("slice %lld of level %d differs from its checksum", (long long)slice,
                           level->number);
        note_damage(level, DAMAGE_LOST, (struct range){slice, slice + 1}, damage);
    }
}

status zarr_input_check(const struct volume_input *input, struct range slices, int threads,
                        struct damage *damage) {
    void *chunk_row = malloc((size_t)level_chunk_row_bytes(&input->zarr->full.level));
    uint64_t *coarse = memory_zeroed(volume_count(&input->volume), sizeof *coarse);
    const bool has_room = chunk_row && coarse;
    for (int number = 0; number < input->zarr->levels && has_room; number++) {
        const struct zarr_array array = array_numbered(input, number);
        /* The survey has told of a level that is not described. */
        if (number > 0 && zarr_array_load(&array, coarse))
            continue;
        for (int64_t slab = 0; slab < level_slab_count(&array.level); slab++)
            if (range_holds(slices, slab_origin(input, &array.level, slab)))
                check_slab(&array, slab, number > 0 ? coarse : input->checksums, chunk_row, threads,
                           damage);
    }
    free(chunk_row);
    free(coarse);
    return has_room ? STATUS_OK : fail_memory("a row of chunks");
}
