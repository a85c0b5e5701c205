#include "io/frames/blocks.h"

#include "core/numbers.h"
#include "io/frames/shuffle.h"

#include <lz4.h>
#include <string.h>

static int64_t big_endian_32(const uint8_t *bytes) {
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Blocks hold a whole number of these. */
static int64_t group_bytes(const struct blocks *blocks) {
    return codec_shuffles_bits(blocks->codec) ? 8 * blocks->element_bytes : 1;
}

int64_t blocks_default_bytes(int64_t element_bytes) {
    return larger(128, 8192 / element_bytes / 8 * 8) * element_bytes;
}

int64_t blocks_decoded_bytes(const uint8_t *header) {
    return big_endian_32(header) == 0 ? big_endian_32(header + 4) : 0;
}

bool blocks_read_header(struct blocks *blocks, const uint8_t *header) {
    const int64_t given = big_endian_32(header + 8);
    const int64_t wanted = given > 0 ? given : blocks_default_bytes(blocks->element_bytes);
    blocks->block_bytes = smaller(wanted, round_up(blocks->chunk_bytes, group_bytes(blocks)));
    return blocks_decoded_bytes(header) == blocks->chunk_bytes &&
           blocks->block_bytes % group_bytes(blocks) == 0 &&
           blocks->block_bytes <= LZ4_MAX_INPUT_SIZE;
}

int64_t blocks_end(const struct blocks *blocks) {
    return blocks->chunk_bytes / group_bytes(blocks) * group_bytes(blocks);
}

int64_t block_stored_bytes(const struct blocks *blocks, const uint8_t *prefix) {
    const int64_t packed = big_endian_32(prefix);
    /* Neither compressor makes a block grow by more than this. */
    const int64_t most = blocks->block_bytes + blocks->block_bytes / 128 + 1024;
    return packed > 0 && packed <= most ? BLOCK_PREFIX_BYTES + packed : 0;
}

static bool decompress(enum codec codec, const char *packed, int64_t packed_bytes, void *target,
                       int64_t bytes) {
    if (codec == CODEC_BITSHUFFLE_ZSTD)
        return codec_decode(CODEC_ZSTD, packed, packed_bytes, 1, NULL, target, bytes);
    /* The LZ4 filter stores a block as it is if it does not shrink. */
    if (codec == CODEC_LZ4 && packed_bytes == bytes) {
        memcpy(target, packed, (size_t)bytes);
        return true;
    }
    return LZ4_decompress_safe(packed, target, (int)packed_bytes, (int)bytes) == bytes;
}

bool block_decode(const struct blocks *blocks, const uint8_t *prefix, void *spare, void *decoded,
                  int64_t bytes) {
    const char *packed = (const char *)prefix + BLOCK_PREFIX_BYTES;
    if (!codec_shuffles_bits(blocks->codec))
        return decompress(blocks->codec, packed, big_endian_32(prefix), decoded, bytes);
    if (!decompress(blocks->codec, packed, big_endian_32(prefix), spare, bytes))
        return false;
    unshuffle_bits(spare, bytes / blocks->element_bytes, blocks->element_bytes, decoded);
    return true;
}

bool blocks_decode_all(struct blocks blocks, const uint8_t *stored, int64_t stored_bytes,
                       void *spare, char *decoded) {
    if (stored_bytes < BLOCKS_HEADER_BYTES || !blocks_read_header(&blocks, stored))
        return false;
    const int64_t end = blocks_end(&blocks);
    int64_t at = BLOCKS_HEADER_BYTES;
    for (int64_t done = 0; done < end; done += blocks.block_bytes) {
        if (stored_bytes - at < BLOCK_PREFIX_BYTES)
            return false;
        const int64_t length = block_stored_bytes(&blocks, stored + at);
        if (length == 0 || length > stored_bytes - at ||
            !block_decode(&blocks, stored + at, spare, decoded + done,
                          smaller(blocks.block_bytes, end - done)))
            return false;
        at += length;
    }
    if (stored_bytes - at < blocks.chunk_bytes - end)
        return false;
    memcpy(decoded + end, stored + at, (size_t)(blocks.chunk_bytes - end));
    return true;
}
