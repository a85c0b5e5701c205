/* Turns segments into zlib streams, in two rounds. The first *measures* each segment and fits codes
 * to it. The host then gives each its place, and the second round *writes* it there.
 *
 * A segment becomes one deflate block, and an empty stored block that ends it on a whole byte; or
 * one stored block, if that is shorter. A round is a list of steps. All threads take a step at
 * once, and wait for each other before the next. */
#ifndef GPU_ENCODE_SEGMENT_STREAM_H
#define GPU_ENCODE_SEGMENT_STREAM_H

#include "gpu/encode/segment.h"

enum { ADLER_MODULUS = 65521, ZLIB_HEADER_BYTES = 2, ZLIB_TRAILER_BYTES = 4 };

struct segment_summary {
    uint32_t bytes; /* in the stream */
    /* Its terms of Adler's checksum. In the second, a byte counts as often as it is far from the
     * end. In a chunk's last segment, the host puts the chunk's totals here. */
    uint32_t sum, weighted_sum;
    int64_t start; /* from the host: where it goes */
};

/* What the threads share in the first round. */
struct measuring {
    uint8_t bytes[SEGMENT_BYTES];
    uint32_t counts[MOST_SYMBOLS];
    struct huffman_tree tree;
    struct header_codes header;
    struct block_codes block;
    uint32_t bits, sum, weighted_sum;
};

FORMULA void add_shared(uint32_t *total, uint32_t amount) {
#ifdef __CUDA_ARCH__
    atomicAdd(total, amount);
#else
    *total += amount;
#endif
}

FORMULA void measure_clear(struct measuring *work, int thread) {
    for (int symbol = thread; symbol < MOST_SYMBOLS; symbol += SEGMENT_THREADS)
        work->counts[symbol] = symbol == END_OF_BLOCK;
    if (thread == 0)
        work->bits = work->sum = work->weighted_sum = 0;
}

FORMULA void measure_count(struct measuring *work, struct segment segment, int thread) {
    const int start = stretch_start(segment, thread);
    const int stop = stretch_start(segment, thread + 1);
    for (int at = start; at < stop;) {
        const struct token token = token_at(work->bytes, at, stop);
        add_shared(&work->counts[token.symbol], 1);
        at += token.covers;
    }
    uint32_t sum = 0;
    uint32_t weighted_sum = 0;
    for (int at = start; at < stop; at++) {
        sum += work->bytes[at];
        weighted_sum += sum;
    }
    const uint64_t after = (uint64_t)segment.bytes_after + (uint64_t)(segment.length - stop);
    add_shared(&work->sum, sum);
    add_shared(&work->weighted_sum, (uint32_t)((weighted_sum + sum * after) % ADLER_MODULUS));
}

FORMULA void measure_sort(struct measuring *work, int thread) {
    for (int symbol = thread; symbol < MOST_SYMBOLS; symbol += SEGMENT_THREADS)
        huffman_sort(&work->tree, work->counts, MOST_SYMBOLS, symbol);
}

FORMULA void measure_fit(struct measuring *work, int thread) {
    if (thread == 0)
        block_fit(work->counts, &work->tree, &work->header, &work->block);
}

FORMULA void measure_add_up(struct measuring *work, int thread) {
    uint32_t bits = thread == 0 ? (uint32_t)work->block.header_bits : 0;
    for (int symbol = thread; symbol < MOST_SYMBOLS; symbol += SEGMENT_THREADS)
        bits +=
            work->counts[symbol] * (uint32_t)(work->block.lengths[symbol] + extra_bits_of(symbol));
    add_shared(&work->bits, bits);
}

FORMULA void copy_codes(struct block_codes *target, const struct block_codes *source, int thread) {
    for (size_t byte = (size_t)thread; byte < sizeof *target; byte += SEGMENT_THREADS)
        ((uint8_t *)target)[byte] = ((const uint8_t *)source)[byte];
}

FORMULA void measure_keep(const struct measuring *work, struct segment segment, int thread,
                          struct block_codes *block, struct segment_summary *summary) {
    copy_codes(block, &work->block, thread);
    if (thread > 0)
        return;
    summary->bytes = (uint32_t)smaller(closed_block_bytes((int)work->bits),
                                       STORED_HEADER_BYTES + segment.length);
    summary->sum = work->sum;
    summary->weighted_sum = work->weighted_sum;
}

/* Between the rounds, on the host. Chunk i will end at `ends[i]`. */
static inline void segments_place(const struct encoder_shape *shape, int64_t chunks,
                                  struct segment_summary *summaries, int64_t *ends) {
    const int segments = segments_in_chunk(shape->chunk, shape->type);
    int64_t end = 0;
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        struct segment_summary *own = summaries + chunk * segments;
        int64_t sum = 1;
        int64_t weighted_sum = chunk_bytes(shape->chunk, shape->type);
        end += ZLIB_HEADER_BYTES;
        for (int i = 0; i < segments; i++) {
            own[i].start = end;
            end += own[i].bytes;
            sum += own[i].sum;
            weighted_sum += own[i].weighted_sum;
        }
        own[segments - 1].sum = (uint32_t)(sum % ADLER_MODULUS);
        own[segments - 1].weighted_sum = (uint32_t)(weighted_sum % ADLER_MODULUS);
        ends[chunk] = end += ZLIB_TRAILER_BYTES;
    }
}

/* What the threads share in the second round. */
struct writing {
    uint8_t bytes[SEGMENT_BYTES];
    struct block_codes block;
    uint16_t codes[MOST_SYMBOLS];
    /* Of each thread: how many bits it has, at which they start, and those of its unfinished byte.
     */
    int bits[SEGMENT_THREADS], starts[SEGMENT_THREADS];
    uint8_t leftovers[SEGMENT_THREADS];
};

FORMULA bool is_stored(struct segment segment, struct segment_summary summary) {
    return (int)summary.bytes == STORED_HEADER_BYTES + segment.length;
}

/* What a chunk's stream has before its first segment and after its last. `target` is the
 * segment's place, here and below. */
FORMULA void write_wrapper(struct segment segment, struct segment_summary summary, int thread,
                           uint8_t *target) {
    if (thread == 0 && segment.plane == 0 && segment.first == 0) {
        target[-2] = 0x78; /* deflate, with a window of 32 KiB */
        target[-1] = 0x01; /* the quickest kind */
    }
    const uint32_t checksum = summary.weighted_sum << 16 | summary.sum;
    if (thread < ZLIB_TRAILER_BYTES && segment.bytes_after == 0)
        target[summary.bytes + (uint32_t)thread] = (uint8_t)(checksum >> (24 - 8 * thread));
}

/* The only further step for a stored segment. */
FORMULA void write_stored(const struct writing *work, struct segment segment, int thread,
                          uint8_t *target) {
    struct bit_writer writer = {.next = target, .bits = 0, .count = 0};
    if (thread == 0)
        put_stored_header(&writer, segment.length, segment.bytes_after == 0);
    for (int at = thread; at < segment.length; at += SEGMENT_THREADS)
        target[STORED_HEADER_BYTES + at] = work->bytes[at];
}

/* The first thread has the header too. */
FORMULA void write_prepare(struct writing *work, struct segment segment, int thread) {
    const uint8_t *lengths = work->block.lengths;
    for (int symbol = thread; symbol < MOST_SYMBOLS; symbol += SEGMENT_THREADS)
        work->codes[symbol] = (uint16_t)huffman_code(lengths, MOST_SYMBOLS, symbol);
    const int stop = stretch_start(segment, thread + 1);
    int bits = thread == 0 ? work->block.header_bits : 0;
    for (int at = stretch_start(segment, thread); at < stop;) {
        const struct token token = token_at(work->bytes, at, stop);
        bits += lengths[token.symbol] + token.extra_bits;
        at += token.covers;
    }
    work->bits[thread] = bits;
}

/* A thread stores each byte that it finishes, with zeros for the bits of the threads before it. The
 * last one closes the block. */
FORMULA void write_tokens(struct writing *work, struct segment segment, int thread,
                          uint8_t *target) {
    const uint8_t *lengths = work->block.lengths;
    int start = 0;
    for (int before = 0; before < thread; before++)
        start += work->bits[before];
    struct bit_writer writer = {.next = target + start / 8, .bits = 0, .count = start % 8};
    if (thread == 0)
        put_header(&writer, &work->block);
    const int stop = stretch_start(segment, thread + 1);
    for (int at = stretch_start(segment, thread); at < stop;) {
        const struct token token = token_at(work->bytes, at, stop);
        put_token(&writer, token, work->codes[token.symbol], lengths[token.symbol]);
        at += token.covers;
    }
    if (thread == SEGMENT_THREADS - 1) {
        put_bits(&writer, work->codes[END_OF_BLOCK], lengths[END_OF_BLOCK]);
        put_stored_header(&writer, 0, segment.bytes_after == 0);
    }
    work->starts[thread] = start;
    work->leftovers[thread] = (uint8_t)writer.bits;
}

/* The thread that has finished a byte adds the bits that others have in it. */
FORMULA void write_join(const struct writing *work, int thread, uint8_t *target) {
    const int byte = work->starts[thread] / 8;
    if (thread < SEGMENT_THREADS - 1 && work->starts[thread + 1] / 8 == byte)
        return;
    uint8_t others = 0;
    for (int later = thread; later > 0 && work->starts[later] / 8 == byte; later--)
        others |= work->leftovers[later - 1];
    target[byte] |= others;
}

#endif
