/* Undoes the two ways in which numbers are rearranged so that they compress better. */
#ifndef IO_FRAMES_SHUFFLE_H
#define IO_FRAMES_SHUFFLE_H

#include <stdint.h>

enum { UNSHUFFLE_LONGEST_ELEMENT = 2048 };

/* `planes` has the first byte of all `count` elements, then the second, and so on. */
void unshuffle_bytes(const void *planes, int64_t count, int64_t element_bytes, void *elements);
/* The same for bits. `count` is a multiple of 8, and no element is longer than the above. */
void unshuffle_bits(const void *planes, int64_t count, int64_t element_bytes, void *elements);

#endif
