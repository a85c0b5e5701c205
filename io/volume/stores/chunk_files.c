#include "io/volume/stores/chunk_files.h"

#include "io/frames/codec.h"
#include "io/volume/slice_chunks.h"

#include <stdlib.h>

/* Newly allocated; NULL when out of memory. */
static char *path_of(const struct store *store, int64_t part) {
    const struct chunk_files *state = store->state;
    if (*state->parts.folder == '\0')
        return strdup(store->claim->partial);
    return parts_path(store->request->path, &state->parts, part);
}

static struct range chunks_of_part(const struct store *store, int64_t part) {
    const struct chunk_files *state = store->state;
    return chunks_of_slices(store->volume, parts_slices(&state->parts, store->volume, part));
}

static int64_t part_of(const struct store *store, int64_t chunk) {
    return chunk / chunks_of_part(store, 0).stop;
}

static int64_t most_bytes_of_chunk(const struct volume *volume) {
    const struct encoder_shape shape = {
        .type = volume->type, .coding = CODING_DEFLATE, .chunk = slice_chunk_shape(volume)};
    return encoded_bytes_at_most(&shape);
}

/* Its place is from the ledger, so it may be anything. `room` is for three chunks at their largest.
 */
static status read_chunk(const struct volume *volume, const char *path, struct chunk_place place,
                         char *room, struct array rows) {
    const int64_t most = most_bytes_of_chunk(volume);
    char *spare = room + most;
    char *decoded = spare + most;
    if (place.bytes < 1 || place.bytes > most || place.offset > INT64_MAX - most)
        return fail_input("%s lacks a chunk", path);
    const status result = file_read_part(path, room, place.bytes, place.offset);
    if (result)
        return result;
    if (!codec_decode(CODEC_SHUFFLE_DEFLATE, room, place.bytes, sample_bytes(volume->type), spare,
                      decoded, chunk_bytes(slice_chunk_shape(volume), volume->type)))
        return fail_input("%s has a damaged chunk", path);
    memcpy(rows.data, decoded, (size_t)array_bytes(rows));
    return STATUS_OK;
}

status chunk_files_read(const struct store *store, struct array slices) {
    const struct volume *volume = store->volume;
    const struct range chunks = chunks_of_slices(volume, slices.box.frames);
    char *path = path_of(store, part_of(store, chunks.start));
    char *room = malloc((size_t)(3 * most_bytes_of_chunk(volume)));
    status result = path && room ? STATUS_OK : fail_memory("a chunk");
    for (int64_t chunk = chunks.start; chunk < chunks.stop && room && !result; chunk++)
        result = read_chunk(volume, path, store->places[chunk], room,
                            array_part(slices, box_of_chunk(volume, chunk)));
    free(room);
    free(path);
    return result;
}

static status open_part(struct store *store, int64_t part) {
    struct chunk_files *state = store->state;
    const int64_t most_bytes = state->heads[part].end + range_length(chunks_of_part(store, part)) *
                                                            most_bytes_of_chunk(store->volume);
    char *path = path_of(store, part);
    const status result =
        path ? bulk_open(path, 0, most_bytes, false, store->request->sync, &state->files[part])
             : fail_memory("a path");
    free(path);
    return result;
}

/* New chunks go after the last that an earlier job left whole. */
status chunk_files_open(struct store *store, const unsigned char *own) {
    struct chunk_files *state = store->state;
    status result = STATUS_OK;
    for (int64_t part = 0; part < state->parts.count && !result; part++) {
        const struct range slices = parts_slices(&state->parts, store->volume, part);
        const struct range chunks = chunks_of_part(store, part);
        int64_t *end = &state->heads[part].end;
        for (int64_t chunk = chunks.start; chunk < chunks.stop; chunk++)
            *end = larger(*end, store->places[chunk].offset + store->places[chunk].bytes);
        if (memchr(own + slices.start, 1, (size_t)range_length(slices)))
            result = open_part(store, part);
    }
    return result;
}

void chunk_files_place(struct store *store, struct range chunks, const int64_t *starts) {
    struct chunk_files *state = store->state;
    const int parts = (int)state->parts.count;
    int64_t bytes[MOST_PARTS] = {0};
    int64_t before[MOST_PARTS] = {0};
    for (int64_t i = 0; i < range_length(chunks); i++)
        bytes[part_of(store, chunks.start + i)] += starts[i + 1] - starts[i];
    ranks_sum_before(store->ranks, bytes, before, parts);
    for (int64_t i = 0; i < range_length(chunks); i++) {
        const int64_t part = part_of(store, chunks.start + i);
        store->places[chunks.start + i] = (struct chunk_place){
            .offset = state->heads[part].end + before[part], .bytes = starts[i + 1] - starts[i]};
        before[part] += starts[i + 1] - starts[i];
    }
    ranks_reduce(store->ranks, bytes, parts, SAMPLE_INT64, REDUCE_SUM);
    for (int part = 0; part < parts; part++)
        state->heads[part].end += bytes[part];
}

status chunk_files_write(const struct store *store, struct range chunks, const void *data) {
    struct chunk_files *state = store->state;
    status result = STATUS_OK;
    for (const char *next = data; chunks.start < chunks.stop && !result;) {
        const int64_t part = part_of(store, chunks.start);
        const int64_t stop = smaller(chunks.stop, chunks_of_part(store, part).stop);
        const int64_t at = store->places[chunks.start].offset;
        const int64_t bytes = store->places[stop - 1].offset + store->places[stop - 1].bytes - at;
        result = bulk_write_growing(&state->files[part], at, next, bytes);
        next += bytes;
        chunks.start = stop;
    }
    return result;
}

status chunk_files_close(struct store *store, bool is_whole, int threads) {
    struct chunk_files *state = store->state;
    state->threads = threads;
    return bulk_close_all(state->files, state->parts.count, is_whole, threads);
}

/* The partial file is synced when it is published. */
static status index_part(const struct store *store, int64_t part) {
    const struct chunk_files *state = store->state;
    const bool is_part = *state->parts.folder != '\0';
    const struct volume volume =
        is_part ? parts_volume(&state->parts, store->volume, part) : *store->volume;
    const struct chunked_shape shape = chunked_shape_of(&volume);
    char *path = path_of(store, part);
    const status result = path ? chunk_tree_write(path, state->heads[part], &shape,
                                                  store->places + chunks_of_part(store, part).start,
                                                  is_part && store->request->sync)
                               : fail_memory("a path");
    free(path);
    return result;
}

status chunk_files_index(const struct store *store) {
    const struct chunk_files *state = store->state;
    struct failure first = {0};
#pragma omp parallel for num_threads(state->threads) schedule(dynamic)
    for (int64_t part = 0; part < state->parts.count; part++)
        failure_record(&first, index_part(store, part));
    return failure_adopt(&first);
}
