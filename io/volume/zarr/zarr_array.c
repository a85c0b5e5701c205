#include "io/volume/zarr/zarr_array.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/workers.h"
#include "io/volume/check/damage.h"
#include "io/volume/zarr/blosc_frame.h"
#include "io/volume/zarr/zarr_folder.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a shard's index, and little-endian there. A chunk beyond the array has all bits set. */
struct place {
    uint64_t offset, bytes;
};

static bool is_sharded(const struct zarr_array *array) {
    return array->version == ZARR_0_5;
}

static struct blosc_content content_of(const struct zarr_array *array) {
    const enum sample_type type = array->level.volume.type;
    return (struct blosc_content){.bytes = chunk_bytes(array->level.chunk, type),
                                  .voxel_bytes = sample_bytes(type)};
}

static int64_t encoded_bytes(const struct shard_part *part, int64_t chunk) {
    return part->starts[chunk + 1] - part->starts[chunk];
}

/* Of some of the slab's chunks, as a file holds them. */
static int64_t stored_bytes(const struct zarr_array *array, const struct shard_part *part,
                            struct range chunks) {
    if (array->coding == CODING_PLAIN)
        return part->starts[chunks.stop] - part->starts[chunks.start];
    int64_t bytes = 0;
    for (int64_t chunk = chunks.start; chunk < chunks.stop; chunk++)
        bytes += blosc_frame_bytes(content_of(array), encoded_bytes(part, chunk));
    return bytes;
}

static int64_t chunks_in_file(const struct zarr_array *array) {
    return is_sharded(array) ? array->level.shard_down * array->level.across : 1;
}

/* The slab's folder within the store. */
static struct phrase slab_key(const struct zarr_array *array, int64_t slab) {
    const struct volume_level *level = &array->level;
    const int64_t slice = level_slab(level, slab).start;
    struct phrase key = {""};
    text_append(key.text, sizeof key.text, "%d%s", level->number, is_sharded(array) ? "/c" : "");
    if (level->volume.times > 0)
        text_append(key.text, sizeof key.text, "/%lld", (long long)(slice / level->volume.slices));
    text_append(key.text, sizeof key.text, "/%lld",
                (long long)(slice % level->volume.slices / level->chunk.frames));
    return key;
}

/* The file that holds a chunk. */
static struct phrase chunk_key(const struct zarr_array *array, int64_t slab, int64_t chunk) {
    const int64_t row = chunk / (is_sharded(array) ? chunks_in_file(array) : array->level.across);
    const int64_t column = is_sharded(array) ? 0 : chunk % array->level.across;
    struct phrase key = slab_key(array, slab);
    text_append(key.text, sizeof key.text, "/%lld/%lld", (long long)row, (long long)column);
    return key;
}

/* Castagnoli's CRC, which ends an index. */
static uint32_t index_checksum(const struct place *places, int64_t count) {
    const uint8_t *bytes = (const uint8_t *)places;
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < (size_t)count * sizeof *places; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = (sum >> 1) ^ (0x82f63b78U & -(sum & 1));
    }
    return htole32(~sum);
}

static int64_t index_bytes(const struct zarr_array *array) {
    return chunks_in_file(array) * (int64_t)sizeof(struct place) + (int64_t)sizeof(uint32_t);
}

/* Writes some of the part's chunks at that place in the file. */
static status write_chunks(const struct zarr_array *array, const struct zarr_file *file,
                           const struct shard_part *part, struct range chunks, int64_t offset) {
    const char *data = part->data + (part->starts[chunks.start] - part->starts[part->chunks.start]);
    const int64_t bytes = stored_bytes(array, part, chunks);
    if (array->coding == CODING_PLAIN)
        return zarr_file_write(file, data, bytes, offset);
    char *frames = malloc((size_t)larger(1, bytes));
    if (!frames)
        return fail_memory("compressed chunks");
    char *frame = frames;
    for (int64_t chunk = chunks.start; chunk < chunks.stop; chunk++) {
        frame += blosc_frame_wrap(content_of(array), data, encoded_bytes(part, chunk), frame);
        data += encoded_bytes(part, chunk);
    }
    const status result = zarr_file_write(file, frames, bytes, offset);
    free(frames);
    return result;
}

/* `chunks` are all of the file's. */
static status end_file(const struct zarr_array *array, const struct zarr_file *file,
                       const struct shard_part *part, struct range chunks) {
    if (!is_sharded(array))
        return zarr_file_end(file, stored_bytes(array, part, chunks));
    struct place *places = malloc((size_t)index_bytes(array));
    if (!places)
        return fail_memory("a shard's index");
    memset(places, 0xff, (size_t)index_bytes(array));
    int64_t offset = 0;
    for (int64_t chunk = chunks.start; chunk < chunks.stop; chunk++) {
        const int64_t bytes = stored_bytes(array, part, (struct range){chunk, chunk + 1});
        places[chunk - chunks.start] =
            (struct place){.offset = htole64(offset), .bytes = htole64(bytes)};
        offset += bytes;
    }
    const uint32_t checksum = index_checksum(places, chunks_in_file(array));
    memcpy(places + chunks_in_file(array), &checksum, sizeof checksum);
    const status result = zarr_file_write(file, places, index_bytes(array), offset);
    free(places);
    return result ? result : zarr_file_end(file, offset + index_bytes(array));
}

status zarr_array_write(const struct zarr_array *array, int folder, const struct shard_part *part,
                        bool will_sync) {
    struct zarr_file file = {.store = array->store, .folder = folder, .will_sync = will_sync};
    status result = STATUS_OK;
    for (int64_t chunk = part->chunks.start; chunk < part->chunks.stop && !result;) {
        const struct range all = is_sharded(array) ? level_shard_with(&array->level, chunk)
                                                   : (struct range){chunk, chunk + 1};
        const struct range own = range_overlap(all, part->chunks);
        const int64_t offset = stored_bytes(array, part, (struct range){all.start, own.start});
        result = zarr_file_open(&file, chunk_key(array, part->slab, chunk).text);
        if (!result)
            result = write_chunks(array, &file, part, own, offset);
        if (!result && own.stop == all.stop)
            result = end_file(array, &file, part, all);
        result = zarr_file_close(&file, result);
        chunk = own.stop;
    }
    return result;
}

status zarr_array_sync(const struct zarr_array *array, int64_t slab) {
    return zarr_folder_sync(array->store, slab_key(array, slab).text);
}

/* A file that is open for reading, and where one chunk lies in it. */
struct found_chunk {
    struct path path;
    int descriptor;
    int64_t offset, bytes;
};

static status look_up(const struct zarr_array *array, int64_t number, struct scratch *index,
                      struct found_chunk *found) {
    const int64_t count = chunks_in_file(array);
    const int64_t index_start = found->bytes - index_bytes(array);
    if (index_start <= 0)
        return fail_input("%s is truncated", found->path.text);
    status result = scratch_reserve(index, index_bytes(array));
    if (!result)
        result = file_read_at(found->descriptor, found->path.text, index->data, index_bytes(array),
                              index_start);
    if (result)
        return result;
    const struct place *places = (const struct place *)index->data;
    const uint32_t checksum = index_checksum(places, count);
    found->offset = (int64_t)le64toh(places[number].offset);
    found->bytes = (int64_t)le64toh(places[number].bytes);
    const bool lies_within =
        found->offset >= 0 && found->bytes >= 0 && found->bytes <= index_start - found->offset;
    if (!lies_within || memcmp(places + count, &checksum, sizeof checksum) != 0)
        return fail_input("%s is truncated, or its index is damaged", found->path.text);
    return STATUS_OK;
}

static bool is_possible_length(const struct zarr_array *array, int64_t bytes) {
    const int64_t plain = content_of(array).bytes;
    if (array->coding == CODING_PLAIN)
        return bytes == plain;
    return bytes > 0 && bytes <= 2 * plain + MEBIBYTE;
}

/* Leaves the file open, unless it fails. */
static status find_chunk(const struct zarr_array *array, int64_t slab, int64_t chunk,
                         struct scratch *index, struct found_chunk *found) {
    *found =
        (struct found_chunk){.path = zarr_path(array->store, chunk_key(array, slab, chunk).text)};
    status result = file_open_unwatched(found->path.text, &found->descriptor, &found->bytes);
    if (result)
        return damage_is_hidden(found->path.text) ? STATUS_FAILED : result;
    if (is_sharded(array))
        result = look_up(array, chunk % chunks_in_file(array), index, found);
    if (!result && !is_possible_length(array, found->bytes))
        result = fail_input("%s has a chunk of the wrong length", found->path.text);
    if (result)
        close(found->descriptor);
    return result;
}

/* Leaves at least the chunk's `frames` in their places in the reader's `decoded`. */
static status fetch_chunk(const struct zarr_array *array, const struct found_chunk *found,
                          struct range frames, struct reader *reader) {
    const struct blosc_content content = content_of(array);
    const int64_t each = content.bytes / array->level.chunk.frames;
    const char *path = found->path.text;
    status result = scratch_reserve(&reader->decoded, content.bytes);
    if (!result && array->coding == CODING_PLAIN)
        return file_read_at(found->descriptor, path, reader->decoded.data + frames.start * each,
                            range_length(frames) * each, found->offset + frames.start * each);
    if (!result)
        result = scratch_reserve(&reader->spare, content.bytes);
    if (!result)
        result = scratch_reserve(&reader->stored, found->bytes);
    if (!result)
        result =
            file_read_at(found->descriptor, path, reader->stored.data, found->bytes, found->offset);
    if (!result && !blosc_frame_decode(content, reader->stored.data, found->bytes,
                                       reader->spare.data, reader->decoded.data))
        result = fail_input("%s has a chunk that is damaged, or that another program wrote", path);
    return result;
}

struct reading {
    const struct zarr_array *array;
    int64_t slab;
    struct array voxels;
};

static status read_chunk(const void *self, int64_t chunk, struct buffers *own) {
    const struct reading *reading = self;
    const struct volume_level *level = &reading->array->level;
    struct box slab = box_of_size(0, level->volume.rows, level->volume.columns);
    slab.frames = level_slab(level, reading->slab);
    const struct box box = chunk_box(slab, level->chunk, chunk);
    const struct box wanted = box_overlap(box, reading->voxels.box);
    struct found_chunk found;
    status result = find_chunk(reading->array, reading->slab, chunk, &own->data, &found);
    if (result)
        return result;
    result = fetch_chunk(reading->array, &found, range_moved(wanted.frames, -box.frames.start),
                         &own->reader);
    close(found.descriptor);
    if (!result)
        array_copy(
            reading->voxels,
            array_part(array_dense(own->reader.decoded.data, level->volume.type, box), wanted));
    return result;
}

status zarr_array_read(const struct zarr_array *array, struct array voxels, int threads) {
    const struct volume_level *level = &array->level;
    const struct reading reading = {
        .array = array, .slab = level_slab_with(level, voxels.box.frames.start), .voxels = voxels};
    assert(voxels.box.frames.stop <= level_slab(level, reading.slab).stop);
    assert(range_length(voxels.box.columns) == level->volume.columns);
    const struct range chunks = {voxels.box.rows.start / level->chunk.rows * level->across,
                                 divide_up(voxels.box.rows.stop, level->chunk.rows) *
                                     level->across};
    return workers_run(chunks, smaller(threads, range_length(chunks)), read_chunk, &reading);
}

status zarr_array_survey(const struct zarr_array *array, int64_t slab) {
    const int64_t chunks = level_chunk_count(&array->level);
    struct scratch index = {0};
    status result = STATUS_OK;
    for (int64_t chunk = 0; chunk < chunks && !result; chunk += chunks_in_file(array)) {
        struct found_chunk found;
        result = find_chunk(array, slab, chunk, &index, &found);
        if (!result)
            close(found.descriptor);
    }
    scratch_free(&index);
    return result;
}

int64_t zarr_array_bytes(const struct zarr_array *array, int64_t slab) {
    int64_t bytes = 0;
    struct stat about;
    for (int64_t chunk = 0; chunk < level_chunk_count(&array->level);
         chunk += chunks_in_file(array))
        if (stat(zarr_path(array->store, chunk_key(array, slab, chunk).text).text, &about) == 0)
            bytes += about.st_size;
    return bytes;
}
