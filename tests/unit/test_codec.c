#include "../fuzz/chunks.h"
#include "support/unit.h"

#include <blosc.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { COUNT = 203, BLOCK = 64, ELEMENT = 2, BYTES = COUNT * ELEMENT, LONGEST_BLOCK = 20000 };

static uint8_t *put_32(uint8_t *to, int value) {
    for (int shift = 24; shift >= 0; shift -= 8)
        *to++ = (uint8_t)(value >> shift);
    return to;
}

/* Bit by bit, from the format's definition. */
static int encode_bitshuffle(const uint8_t *plain, int count, int block, uint8_t *packed) {
    uint8_t *end = put_32(put_32(put_32(packed, 0), count * ELEMENT), block * ELEMENT);
    int first = 0;
    for (int length = block; first + 8 <= count; first += length) {
        length = count - first < block ? (count - first) / 8 * 8 : block;
        uint8_t planes[LONGEST_BLOCK * ELEMENT] = {0};
        for (int bit = 0; bit < 8 * ELEMENT; bit++)
            for (int i = 0; i < length; i++)
                planes[(bit * length + i) / 8] |=
                    (uint8_t)((plain[(first + i) * ELEMENT + bit / 8] >> bit % 8 & 1) << i % 8);
        const int bytes = LZ4_compress_default((char *)planes, (char *)end + 4, length * ELEMENT,
                                               LZ4_compressBound(length * ELEMENT));
        end = put_32(end, bytes) + bytes;
    }
    for (int i = first * ELEMENT; i < count * ELEMENT; i++)
        *end++ = plain[i];
    return (int)(end - packed);
}

/* From a block of exactly that size, so that the sanitizer sees any overrun. */
static bool decode(const uint8_t *packed, int length, uint8_t *decoded) {
    uint8_t spare[BYTES];
    uint8_t *exact = malloc((size_t)length + !length);
    memcpy(exact, packed, (size_t)length);
    const bool good =
        codec_decode(CODEC_BITSHUFFLE_LZ4, exact, length, ELEMENT, spare, decoded, BYTES);
    free(exact);
    return good;
}

static void bitshuffle_decodes_and_survives_damage(void **state) {
    (void)state;
    uint64_t seed = 4;
    uint8_t plain[BYTES];
    uint8_t packed[4 * BYTES];
    uint8_t decoded[BYTES];
    for (int i = 0; i < BYTES; i++)
        plain[i] = (uint8_t)random_below(&seed, i % 2 ? 130 : 256);
    const int length = encode_bitshuffle(plain, COUNT, BLOCK, packed);
    assert_true(decode(packed, length, decoded));
    assert_memory_equal(decoded, plain, BYTES);
    for (int shorter = 0; shorter < length; shorter++)
        assert_false(decode(packed, shorter, decoded));
    int refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
        const int place = random_below(&seed, trial % 2 ? 20 : length);
        const uint8_t flip = (uint8_t)(1 + random_below(&seed, 255));
        packed[place] ^= flip;
        refused += !decode(packed, length, decoded);
        packed[place] ^= flip;
    }
    assert_true(refused > 2000);
}

/* The blocks are shorter than the marks' spacing or longer, and do not divide it. */
static void any_part_is_read_in_any_order(void **state) {
    (void)state;
    enum { LONG_COUNT = 400003, LONG_BYTES = LONG_COUNT * ELEMENT };
    static uint8_t plain[LONG_BYTES];
    static uint8_t packed[2 * LONG_BYTES];
    static char part[LONG_BYTES];
    static const int blocks[] = {24, 4096, 5000, LONGEST_BLOCK};
    uint64_t seed = 5;
    /* It compresses unevenly, so that too little is fetched at times. */
    for (int i = LONG_BYTES / 4; i < LONG_BYTES; i++)
        plain[i] = (uint8_t)random_below(&seed, 256);
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        const struct stored_chunk chunk = {
            .bytes = encode_bitshuffle(plain, LONG_COUNT, blocks[i], packed)};
        struct frame_source source =
            source_of_chunk(CODEC_BITSHUFFLE_LZ4, packed, chunk.bytes, LONG_BYTES);
        struct reader reader = {0};
        for (int trial = 0; trial < 60; trial++) {
            const int start = trial == 9 ? LONG_BYTES - 2 : random_below(&seed, LONG_BYTES);
            const int length = 1 + random_below(&seed, trial % 2 ? 5000 : LONG_BYTES);
            const struct range wanted = {start, smaller(start + length, LONG_BYTES)};
            assert_int_equal(block_index_read(&source, chunk, wanted, &reader, part), STATUS_OK);
            assert_int_equal(memcmp(part, plain + start, (size_t)range_length(wanted)), 0);
        }
        /* Once its place is marked, nothing before a block is looked at. */
        assert_int_equal(pwrite(source.descriptor, plain, 1000, 0), 1000);
        const struct range late = {LONG_BYTES / 2, LONG_BYTES};
        assert_int_equal(block_index_read(&source, chunk, late, &reader, part), STATUS_OK);
        assert_int_equal(block_index_read(&source, chunk, (struct range){0, 2}, &reader, part),
                         STATUS_BAD_INPUT);
        reader_free(&reader);
        frame_source_close(&source);
    }
}

static void all_codecs_survive_damage(void **state) {
    (void)state;
    uint64_t seed = 6;
    uint8_t plain[BYTES];
    for (int i = 0; i < BYTES; i++)
        plain[i] = (uint8_t)random_below(&seed, i % 2 ? 2 : 16);
    uint8_t packed[3][4 * BYTES];
    const int lengths[] = {encode_bitshuffle(plain, COUNT, BLOCK, packed[0]),
                           blosc_compress_ctx(5, BLOSC_SHUFFLE, ELEMENT, BYTES, plain, packed[1],
                                              sizeof packed[1], "lz4", 0, 1),
                           (int)ZSTD_compress(packed[2], sizeof packed[2], plain, BYTES, 3)};
    for (int trial = 0; trial < 1500; trial++) {
        const int length = lengths[trial % 3] - (trial % 5 == 0 ? random_below(&seed, 20) : 0);
        uint8_t *exact = memcpy(malloc((size_t)length), packed[trial % 3], (size_t)length);
        exact[random_below(&seed, trial % 2 ? 20 : length)] ^= (uint8_t)random_below(&seed, 256);
        assert_true(chunk_survives(exact, (size_t)length));
        free(exact);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bitshuffle_decodes_and_survives_damage),
                                       cmocka_unit_test(any_part_is_read_in_any_order),
                                       cmocka_unit_test(all_codecs_survive_damage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
