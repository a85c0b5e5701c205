#include "io/frames/block_index.h"

#include "io/frames/blocks.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MARK_SPACING = 32 * 1024 };
/* What is fetched at once stays in the cache until it is decoded. */
static const int64_t longest_fetch = MEBIBYTE / 2;

/* On the way through the blocks of one chunk. */
struct walk {
    const struct frame_source *source;
    struct reader *reader;
    struct stored_chunk chunk;
    struct blocks blocks;
    _Atomic uint32_t *marks;
    struct range wanted;
    int64_t position;     /* where the present block begins in the decoded chunk */
    int64_t place;        /* and in the stored one */
    struct range fetched; /* the stored bytes that the reader holds */
};

static int64_t marks_per_chunk(int64_t chunk_bytes) {
    return divide_up(chunk_bytes, MARK_SPACING);
}

bool block_index_can_hold(int64_t chunks, int64_t chunk_bytes) {
    return chunk_bytes <= INT32_MAX && chunks <= INT32_MAX / marks_per_chunk(chunk_bytes);
}

struct block_index *block_index_create(int64_t chunks, int64_t chunk_bytes) {
    assert(block_index_can_hold(chunks, chunk_bytes));
    const int64_t count = chunks * marks_per_chunk(chunk_bytes);
    struct block_index *index = calloc(1, sizeof *index + (size_t)count * sizeof *index->marks);
    if (index) {
        index->chunk_bytes = chunk_bytes;
        index->count = count;
    }
    return index;
}

static int64_t mark_at(const struct walk *walk, int64_t number) {
    return atomic_load_explicit(&walk->marks[number], memory_order_relaxed);
}

static void set_mark(const struct walk *walk, int64_t number, int64_t value) {
    atomic_store_explicit(&walk->marks[number], (uint32_t)value, memory_order_relaxed);
}

static status fail_blocks(void) {
    return fail_input("it does not decompress");
}

/* A little more than the stored size of what is left to walk, if the chunk compresses evenly. */
static int64_t likely_bytes(const struct walk *walk) {
    const int64_t left = round_up(walk->wanted.stop, walk->blocks.block_bytes) - walk->position;
    const double ratio = (double)walk->chunk.bytes / (double)walk->blocks.chunk_bytes;
    return smaller((int64_t)(1.1 * ratio * (double)left), longest_fetch);
}

/* Gives so many stored bytes from the walk's place on. */
static status fetch(struct walk *walk, int64_t bytes, const uint8_t **data) {
    struct scratch *room = &walk->reader->stored;
    const int64_t left = walk->chunk.bytes - walk->place;
    if (bytes > left)
        return fail_blocks();
    if (walk->place + bytes > walk->fetched.stop) {
        const int64_t length = clamped(likely_bytes(walk), bytes, left);
        status result = scratch_reserve(room, larger(length, longest_fetch));
        if (!result)
            result = reader_fetch(walk->reader, walk->source, walk->chunk.offset + walk->place,
                                  length, room->data);
        if (result)
            return result;
        walk->fetched = (struct range){walk->place, walk->place + length};
    }
    *data = (const uint8_t *)room->data + (walk->place - walk->fetched.start);
    return STATUS_OK;
}

static status find_block_size(struct walk *walk) {
    walk->blocks.block_bytes = mark_at(walk, 0);
    if (walk->blocks.block_bytes > 0)
        return STATUS_OK;
    uint8_t header[BLOCKS_HEADER_BYTES];
    if (walk->chunk.bytes < BLOCKS_HEADER_BYTES)
        return fail_blocks();
    const status result =
        reader_fetch(walk->reader, walk->source, walk->chunk.offset, sizeof header, header);
    if (result)
        return result;
    if (!blocks_read_header(&walk->blocks, header))
        return fail_blocks();
    set_mark(walk, 0, walk->blocks.block_bytes);
    return STATUS_OK;
}

/* Goes to the last marked block that is not beyond what is wanted. */
static void start_at_mark(struct walk *walk) {
    int64_t number = walk->wanted.start / MARK_SPACING;
    while (number > 0 && mark_at(walk, number) == 0)
        number--;
    const int64_t block_bytes = walk->blocks.block_bytes;
    walk->position = number * MARK_SPACING / block_bytes * block_bytes;
    walk->place = number > 0 ? mark_at(walk, number) : BLOCKS_HEADER_BYTES;
}

/* The decoded bytes of the present block. */
static struct range block_at(const struct walk *walk) {
    return (struct range){walk->position, smaller(walk->position + walk->blocks.block_bytes,
                                                  blocks_end(&walk->blocks))};
}

static void mark_block(const struct walk *walk) {
    const struct range block = block_at(walk);
    for (int64_t number = larger(1, divide_up(block.start, MARK_SPACING));
         number * MARK_SPACING < block.stop; number++)
        set_mark(walk, number, walk->place);
}

/* Copies what is wanted of `data`, which holds these bytes of the decoded chunk. */
static void copy_wanted(const struct walk *walk, struct range held, const void *data,
                        char *target) {
    const struct range part = range_overlap(held, walk->wanted);
    memcpy(target + (part.start - walk->wanted.start),
           (const char *)data + (part.start - held.start), (size_t)range_length(part));
}

static bool decode_block(const struct walk *walk, const uint8_t *prefix, char *target) {
    const struct range block = block_at(walk);
    const int64_t bytes = range_length(block);
    char *spare = walk->reader->spare.data;
    if (block.start >= walk->wanted.start && block.stop <= walk->wanted.stop)
        return block_decode(&walk->blocks, prefix, spare,
                            target + (block.start - walk->wanted.start), bytes);
    if (!block_decode(&walk->blocks, prefix, spare, spare + bytes, bytes))
        return false;
    copy_wanted(walk, block, spare + bytes, target);
    return true;
}

/* Decodes the present block if any of it is wanted, and goes on to the next. */
static status pass_block(struct walk *walk, char *target) {
    const uint8_t *prefix = NULL;
    status result = fetch(walk, BLOCK_PREFIX_BYTES, &prefix);
    if (result)
        return result;
    const int64_t stored_bytes = block_stored_bytes(&walk->blocks, prefix);
    if (stored_bytes == 0 || stored_bytes > walk->chunk.bytes - walk->place)
        return fail_blocks();
    if (block_at(walk).stop > walk->wanted.start) {
        result = fetch(walk, stored_bytes, &prefix);
        if (result)
            return result;
        if (!decode_block(walk, prefix, target))
            return fail_blocks();
    }
    walk->position = block_at(walk).stop;
    walk->place += stored_bytes;
    mark_block(walk);
    return STATUS_OK;
}

/* The few elements after the last block. */
static status read_leftover(struct walk *walk, char *target) {
    const struct range leftover = {walk->position, walk->blocks.chunk_bytes};
    const uint8_t *data = NULL;
    const status result = fetch(walk, range_length(leftover), &data);
    if (!result)
        copy_wanted(walk, leftover, data, target);
    return result;
}

status block_index_read(const struct frame_source *source, struct stored_chunk chunk,
                        struct range wanted, struct reader *reader, char *target) {
    struct block_index *index = source->blocks;
    assert(range_length(wanted) > 0 && wanted.stop <= index->chunk_bytes);
    struct walk walk = {.source = source,
                        .reader = reader,
                        .chunk = chunk,
                        .blocks = {.codec = source->codec,
                                   .element_bytes = sample_bytes(source->type),
                                   .chunk_bytes = index->chunk_bytes},
                        .marks = index->marks + chunk.number * marks_per_chunk(index->chunk_bytes),
                        .wanted = wanted};
    status result = find_block_size(&walk);
    if (!result)
        result = scratch_reserve(&reader->spare, 2 * walk.blocks.block_bytes);
    if (result)
        return result;
    start_at_mark(&walk);
    const int64_t end = blocks_end(&walk.blocks);
    while (walk.position < smaller(end, wanted.stop) && !result)
        result = pass_block(&walk, target);
    if (!result && wanted.stop > end)
        result = read_leftover(&walk, target);
    return result;
}
