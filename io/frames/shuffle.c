#include "io/frames/shuffle.h"

#include "core/numbers.h"

#include <assert.h>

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

void unshuffle_bytes(const void *planes, int64_t count, int64_t element_bytes, void *elements) {
    interleave(planes, count, count, element_bytes, elements);
}

/* Works in stretches that stay in the first-level cache. */
void unshuffle_bits(const void *planes, int64_t count, int64_t element_bytes, void *elements) {
    assert(count % 8 == 0 && element_bytes <= UNSHUFFLE_LONGEST_ELEMENT);
    static _Thread_local _Alignas(64) uint8_t bytes[8 * UNSHUFFLE_LONGEST_ELEMENT];
    const int64_t stretch = UNSHUFFLE_LONGEST_ELEMENT / element_bytes * 8;
    for (int64_t first = 0; first < count; first += stretch) {
        const int64_t length = smaller(stretch, count - first);
        for (int64_t byte = 0; byte < element_bytes; byte++)
            bytes_from_bits((const uint8_t *)planes + byte * count + first / 8, count / 8,
                            length / 8, bytes + byte * stretch);
        interleave(bytes, stretch, length, element_bytes,
                   (uint8_t *)elements + first * element_bytes);
    }
}
