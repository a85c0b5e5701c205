/* Random numbers that depend only on a key, so that any rank or thread can make any of them. */
#ifndef CORE_RANDOM_H
#define CORE_RANDOM_H

#include "core/portable.h"

FORMULA uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 16) * 0x85ebca6bU;
    value = (value ^ value >> 13) * 0xc2b2ae35U;
    return value ^ value >> 16;
}

/* From 0 to 1. */
FORMULA double uniform(uint32_t key) {
    return scramble(key) / 0x1p32;
}

/* Close to normal, with variance 1: the sum of four random bytes. */
FORMULA float bell(uint32_t key) {
    const uint32_t bits = scramble(key);
    const int32_t sum =
        (int32_t)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24));
    return (float)(sum - 510) * (1 / 147.8F);
}

#endif
