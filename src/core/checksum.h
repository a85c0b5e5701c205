/* The checksum of a slice, and a hash of small things. share/doc/output.md gives the former. */
#ifndef CORE_CHECKSUM_H
#define CORE_CHECKSUM_H

#include "core/array.h"
#include "core/random.h"

C_DECLARATIONS_BEGIN

/* A checksum is the sum of these over the voxels, modulo 2⁶⁴, so it may be taken in any order. Each
 * place has its own odd factor, so any change of one voxel shows. */
FORMULA uint64_t checksum_term(uint32_t bits, uint32_t place) {
    return (uint64_t)(bits ^ 0x9e3779b9U) * (scramble(place) | 1U);
}

/* Of `count` voxels of 1, 2 or 4 bytes. */
uint64_t checksum_of(const void *data, int64_t count, int64_t voxel_bytes);
/* What whole rows of one slice, in an array on the host, add to the checksum of that slice. */
uint64_t checksum_of_rows(struct array rows, int64_t slice);

/* Adds the checksum of such voxels to a hash, for a file that is read or written in parts. */
uint64_t checksum_chained(uint64_t hash, const void *data, int64_t count, int64_t voxel_bytes);
/* Adds bytes to a hash (FNV-1a), which may start from any number. */
uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes);

C_DECLARATIONS_END
#endif
