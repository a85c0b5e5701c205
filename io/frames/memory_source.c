#include "io/frames/memory_source.h"

#include "core/array.h"
#include "core/checksum.h"

#include <stdlib.h>

struct memory_source {
    struct array all;
    bool is_owned;
};

static status read_box(const struct frame_source *source, struct box box, struct reader *reader,
                       void *target) {
    (void)reader;
    const struct memory_source *memory = source->self;
    assert(box_holds(memory->all.box, box) && range_length(box.columns) == source->shape[2]);
    const int64_t bytes = box_frame_size(box) * sample_bytes(source->type);
    for (int64_t frame = box.frames.start; frame < box.frames.stop; frame++)
        memcpy((char *)target + (frame - box.frames.start) * bytes,
               array_at(memory->all, frame, box.rows.start, 0), (size_t)bytes);
    return STATUS_OK;
}

static uint64_t sign_values(const struct frame_source *source, uint64_t hash, int64_t samples) {
    (void)samples;
    const struct memory_source *memory = source->self;
    return hash_bytes(hash, memory->all.data, (size_t)array_bytes(memory->all));
}

static void close_source(struct frame_source *source) {
    struct memory_source *memory = source->self;
    if (memory->is_owned)
        free(memory->all.data);
    free(memory);
}

static const struct frame_format memory_format = {
    .read = read_box, .signature = sign_values, .close = close_source};

status memory_source_open(const struct memory_frames *frames, struct frame_source *source) {
    struct memory_source *memory = malloc(sizeof *memory);
    *source = (struct frame_source){.format = &memory_format,
                                    .self = memory,
                                    .shape = {frames->shape[0], frames->shape[1], frames->shape[2]},
                                    .type = frames->type,
                                    .grain = {1, 1, frames->shape[2]},
                                    .descriptor = -1};
    if (!memory) {
        if (frames->is_owned)
            free(frames->data);
        return fail_memory("the list of sources");
    }
    *memory = (struct memory_source){
        .all = array_dense(frames->data, frames->type, box_of_shape(frames->shape)),
        .is_owned = frames->is_owned};
    if (!frames->path)
        return STATUS_OK;
    source->path = strdup(frames->path);
    return source->path ? STATUS_OK : fail_memory("a path");
}
