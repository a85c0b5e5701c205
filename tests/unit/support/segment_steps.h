/* The GPU encoder's steps, taken by one thread after another, so that any machine can test them. */
#ifndef TESTS_SEGMENT_STEPS_H
#define TESTS_SEGMENT_STEPS_H

#include "gpu/encode/segment_stream.h"

#include <stdlib.h>

/* Backwards, as no thread may count on those before it. */
#define EACH_THREAD for (int thread = SEGMENT_THREADS - 1; thread >= 0; thread--)

static void measure_segment(struct array voxels, struct chunk_shape chunk, struct segment segment,
                            struct block_codes *block, struct segment_summary *summary) {
    static struct measuring work;
    memset(&work, 0xa5, sizeof work);
    EACH_THREAD {
        segment_gather(voxels, chunk, segment, thread, work.bytes);
        measure_clear(&work, thread);
    }
    EACH_THREAD measure_count(&work, segment, thread);
    EACH_THREAD measure_sort(&work, thread);
    EACH_THREAD measure_fit(&work, thread);
    EACH_THREAD measure_add_up(&work, thread);
    EACH_THREAD measure_keep(&work, segment, thread, block, summary);
}

static void write_segment(struct array voxels, struct chunk_shape chunk, struct segment segment,
                          const struct block_codes *block, struct segment_summary summary,
                          uint8_t *target) {
    static struct writing work;
    memset(&work, 0xa5, sizeof work);
    EACH_THREAD {
        segment_gather(voxels, chunk, segment, thread, work.bytes);
        copy_codes(&work.block, block, thread);
        write_wrapper(segment, summary, thread, target);
    }
    if (is_stored(segment, summary)) {
        EACH_THREAD write_stored(&work, segment, thread, target);
        return;
    }
    EACH_THREAD write_prepare(&work, segment, thread);
    EACH_THREAD write_tokens(&work, segment, thread, target);
    EACH_THREAD write_join(&work, thread, target);
}

static void deflate_in_steps(const struct encoder_shape *shape, struct array voxels, uint8_t *bytes,
                             int64_t *ends) {
    const int64_t chunks = chunks_in(voxels.box, shape->chunk);
    const int count = (int)chunks * segments_in_chunk(shape->chunk, shape->type);
    struct block_codes *blocks = calloc((size_t)count, sizeof *blocks);
    struct segment_summary *summaries = calloc((size_t)count, sizeof *summaries);
    for (int i = 0; i < count; i++)
        measure_segment(voxels, shape->chunk, segment_at(shape->chunk, shape->type, i), &blocks[i],
                        &summaries[i]);
    segments_place(shape, chunks, summaries, ends);
    for (int i = 0; i < count; i++)
        write_segment(voxels, shape->chunk, segment_at(shape->chunk, shape->type, i), &blocks[i],
                      summaries[i], bytes + summaries[i].start);
    free(blocks);
    free(summaries);
}

#endif
