#include "io/frames/codec.h"

#include "core/numbers.h"

#include <assert.h>
#include <libdeflate.h>
#include <lz4.h>
#include <string.h>

const char *codec_name(enum codec codec) {
    static const char *const names[] = {"none",
                                        "gzip",
                                        "shuffle and gzip",
                                        "bitshuffle and LZ4",
                                        "decoded by libtiff",
                                        "decoded by CFITSIO",
                                        "decoded by HDF5"};
    return names[codec];
}

FORMULA void interleave_as(const uint8_t *restrict planes, int64_t pitch, int64_t count,
                           int64_t element_bytes, uint8_t *restrict elements) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t byte = 0; byte < element_bytes; byte++)
            elements[i * element_bytes + byte] = planes[byte * pitch + i];
}

/* From all the elements' first bytes, then all their second bytes, and so on, to whole elements. */
VECTOR_CLONES static void interleave(const uint8_t *planes, int64_t pitch, int64_t count,
                                     int64_t element_bytes, uint8_t *elements) {
    if (element_bytes == 2)
        interleave_as(planes, pitch, count, 2, elements);
    else if (element_bytes == 4)
        interleave_as(planes, pitch, count, 4, elements);
    else
        interleave_as(planes, pitch, count, element_bytes, elements);
}

FORMULA void swap_bits(uint8_t *low, uint8_t *high, int shift, uint8_t mask) {
    const uint8_t differing = (uint8_t)(((*low >> shift) ^ *high) & mask);
    *high ^= differing;
    *low ^= (uint8_t)(differing << shift);
}

/* Eight planes, `pitch` apart, hold one bit of every byte each. Transposes 8 × 8 bits at a time by
 * swapping ever larger squares; the loop vectorises across the groups of eight bytes. */
VECTOR_CLONES static void bytes_from_bits(const uint8_t *restrict planes, int64_t pitch,
                                          int64_t groups, uint8_t *restrict bytes) {
    for (int64_t group = 0; group < groups; group++) {
        uint8_t square[8];
#pragma GCC unroll 8
        for (int bit = 0; bit < 8; bit++)
            square[bit] = planes[bit * pitch + group];
#pragma GCC unroll 4
        for (int64_t i = 0; i < 4; i++)
            swap_bits(&square[2 * i], &square[2 * i + 1], 1, 0x55);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            swap_bits(&square[i + (i & 2)], &square[i + (i & 2) + 2], 2, 0x33);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            swap_bits(&square[i], &square[i + 4], 4, 0x0f);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            bytes[8 * group + i] = square[i];
    }
}

/* `count` is a multiple of 8. Works in stretches that stay in the first-level cache. */
static void unshuffle_bits(const uint8_t *planes, int64_t count, int64_t element_bytes,
                           uint8_t *elements) {
    enum { STRETCH = 2048 };
    static _Thread_local uint8_t bytes[8 * STRETCH];
    for (int64_t first = 0; first < count; first += STRETCH) {
        const int64_t length = smaller(STRETCH, count - first);
        for (int64_t byte = 0; byte < element_bytes; byte++)
            bytes_from_bits(planes + byte * count + first / 8, count / 8, length / 8,
                            bytes + byte * STRETCH);
        interleave(bytes, STRETCH, length, element_bytes, elements + first * element_bytes);
    }
}

static int64_t big_endian_32(const uint8_t *bytes) {
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Filter 32008: the decoded size (8 bytes) and the block size (4), then for each block its packed
 * size (4) and its LZ4 data. Elements beyond a multiple of 8 follow as they are. */
static bool decode_bitshuffle(const uint8_t *stored, int64_t stored_bytes, int64_t element_bytes,
                              uint8_t *spare, uint8_t *decoded, int64_t bytes) {
    if (stored_bytes < 12 || big_endian_32(stored) != 0 || big_endian_32(stored + 4) != bytes)
        return false;
    const int64_t group = 8 * element_bytes;
    const int64_t block = big_endian_32(stored + 8) > 0 ? big_endian_32(stored + 8) : 8192;
    const int64_t shuffled = bytes / group * group;
    if (block % group != 0)
        return false;
    int64_t at = 12;
    for (int64_t done = 0; done < shuffled; done += block) {
        const int64_t length = smaller(block, shuffled - done);
        const int64_t packed = at + 4 <= stored_bytes ? big_endian_32(stored + at) : INT64_MAX;
        const bool fits =
            packed <= stored_bytes - at - 4 && packed <= INT32_MAX && length <= INT32_MAX;
        if (!fits || LZ4_decompress_safe((const char *)stored + at + 4, (char *)spare, (int)packed,
                                         (int)length) != length)
            return false;
        unshuffle_bits(spare, length / element_bytes, element_bytes, decoded + done);
        at += 4 + packed;
    }
    if (stored_bytes - at < bytes - shuffled)
        return false;
    memcpy(decoded + shuffled, stored + at, (size_t)(bytes - shuffled));
    return true;
}

static bool inflate(const void *stored, int64_t stored_bytes, void *decoded, int64_t bytes) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    const bool good =
        state && libdeflate_zlib_decompress(state, stored, (size_t)stored_bytes, decoded,
                                            (size_t)bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return good;
}

bool codec_decode(enum codec codec, const void *stored, int64_t stored_bytes, int64_t element_bytes,
                  void *spare, void *decoded, int64_t bytes) {
    assert(element_bytes > 0 && bytes % element_bytes == 0);
    switch (codec) {
    case CODEC_DEFLATE:
        return inflate(stored, stored_bytes, decoded, bytes);
    case CODEC_SHUFFLE_DEFLATE:
        if (!inflate(stored, stored_bytes, spare, bytes))
            return false;
        interleave(spare, bytes / element_bytes, bytes / element_bytes, element_bytes, decoded);
        return true;
    case CODEC_BITSHUFFLE_LZ4:
        return decode_bitshuffle(stored, stored_bytes, element_bytes, spare, decoded, bytes);
    default:
        return false;
    }
}
