/* What must hold of the decoders of chunks for any bytes. The fuzzer and the unit tests share it.
 */
#ifndef TESTS_FUZZ_CHUNKS_H
#define TESTS_FUZZ_CHUNKS_H

#include "io/frames/block_index.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A source of 16-bit numbers that is one bitshuffled chunk, in a file with no name. */
static inline struct frame_source source_of_chunk(enum codec codec, const void *stored,
                                                  int64_t stored_bytes, int64_t bytes) {
    const struct frame_source source = {.type = SAMPLE_UINT16,
                                        .codec = codec,
                                        .blocks = block_index_create(1, bytes),
                                        .path = strdup("input"),
                                        .descriptor = memfd_create("input", 0)};
    if (write(source.descriptor, stored, (size_t)stored_bytes) != stored_bytes)
        abort();
    return source;
}

/* Read in two parts, the later first, a chunk is what it is when decoded whole. `whole` is NULL if
 * that failed. */
static inline bool parts_agree(enum codec codec, const void *stored, int64_t stored_bytes,
                               const char *whole, int64_t bytes) {
    struct frame_source source = source_of_chunk(codec, stored, stored_bytes, bytes);
    const struct stored_chunk chunk = {.bytes = stored_bytes};
    struct reader reader = {0};
    char *parts = malloc((size_t)bytes);
    const int64_t half = bytes / 2;
    const bool is_read =
        !block_index_read(&source, chunk, (struct range){half, bytes}, &reader, parts + half) &&
        !block_index_read(&source, chunk, (struct range){0, half}, &reader, parts);
    const bool good = whole ? is_read && memcmp(parts, whole, (size_t)bytes) == 0 : !is_read;
    free(parts);
    reader_free(&reader);
    frame_source_close(&source);
    return good;
}

static inline bool chunk_survives(const void *stored, size_t length) {
    bool good = true;
    for (enum codec codec = CODEC_BITSHUFFLE_LZ4; codec <= CODEC_ZSTD; codec++) {
        const int64_t bytes = codec_decoded_bytes(codec, stored, (int64_t)length);
        if (bytes == 0 || bytes % 2 != 0 || bytes > MEBIBYTE)
            continue;
        char *spare = malloc((size_t)bytes);
        char *whole = malloc((size_t)bytes);
        const bool is_decoded =
            codec_decode(codec, stored, (int64_t)length, 2, spare, whole, bytes);
        if (codec_shuffles_bits(codec))
            good &= parts_agree(codec, stored, (int64_t)length, is_decoded ? whole : NULL, bytes);
        free(whole);
        free(spare);
    }
    return good;
}

#endif
