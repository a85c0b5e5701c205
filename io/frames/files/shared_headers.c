#include "io/frames/files/shared_headers.h"

#include "core/checksum.h"

#include <stdlib.h>

/* For each list: a hash of its names. Then for each file: its count of images, and those. */

static uint64_t hash_names(const struct name_list *names) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < names->count; i++)
        hash = hash_bytes(hash, names->names[i], strlen(names->names[i]) + 1);
    return hash;
}

static void put(struct shared_headers *headers, const void *data, size_t bytes) {
    memcpy(headers->data + headers->bytes, data, bytes);
    headers->bytes += bytes;
}

static void take(struct shared_headers *headers, void *data, size_t bytes) {
    memcpy(data, headers->data + headers->used, bytes);
    headers->used += bytes;
}

static status add_files(struct shared_headers *headers, const struct frame_files *files) {
    const uint64_t hash = hash_names(&files->names);
    size_t bytes = headers->bytes + sizeof hash;
    for (int64_t i = 0; i < files->names.count; i++)
        bytes += sizeof(int64_t) + (size_t)files->images[i].count * sizeof(struct image);
    char *data = realloc(headers->data, bytes);
    if (!data)
        return fail_memory("the frames' headers");
    headers->data = data;
    put(headers, &hash, sizeof hash);
    for (int64_t i = 0; i < files->names.count; i++) {
        const struct images *images = &files->images[i];
        put(headers, &images->count, sizeof images->count);
        put(headers, images->list, (size_t)images->count * sizeof *images->list);
    }
    return STATUS_OK;
}

static status take_files(struct shared_headers *headers, struct frame_files *files) {
    uint64_t hash = 0;
    if (headers->used < headers->bytes)
        take(headers, &hash, sizeof hash);
    if (hash != hash_names(&files->names))
        return fail_run("the ranks do not all see the same files of frames; run again once the "
                        "scan is complete and at rest, in a folder that all nodes share");
    if (files->names.count == 0)
        return STATUS_OK;
    files->images = memory_zeroed(files->names.count, sizeof *files->images);
    if (!files->images)
        return fail_memory("the frames' headers");
    for (int64_t i = 0; i < files->names.count; i++) {
        struct images *images = &files->images[i];
        take(headers, &images->count, sizeof images->count);
        images->list = memory_zeroed(images->count, sizeof *images->list);
        if (!images->list)
            return fail_memory("the frames' headers");
        take(headers, images->list, (size_t)images->count * sizeof *images->list);
    }
    return STATUS_OK;
}

status shared_headers_describe(struct shared_headers *headers, struct frame_files *files,
                               bool turns) {
    if (headers->are_received)
        return take_files(headers, files);
    const status result = frame_files_describe(files, turns);
    return result ? result : add_files(headers, files);
}
