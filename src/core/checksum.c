#include "core/checksum.h"

#include <assert.h>
#include <string.h>

FORMULA uint64_t sum_terms(const char *data, uint32_t first, uint32_t count, size_t voxel_bytes) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, data + i * voxel_bytes, voxel_bytes);
        sum += checksum_term(bits, first + (uint32_t)i);
    }
    return sum;
}

/* `first` is the place of the first voxel in its slice. */
VECTOR_CLONES static uint64_t sum_of_size(const void *data, uint32_t first, uint32_t count,
                                          int64_t voxel_bytes) {
    assert(voxel_bytes == 1 || voxel_bytes == 2 || voxel_bytes == 4);
    if (voxel_bytes == 4)
        return sum_terms(data, first, count, 4);
    if (voxel_bytes == 2)
        return sum_terms(data, first, count, 2);
    return sum_terms(data, first, count, 1);
}

uint64_t checksum_of(const void *data, int64_t count, int64_t voxel_bytes) {
    return sum_of_size(data, 0, (uint32_t)count, voxel_bytes);
}

uint64_t checksum_of_rows(struct array rows, int64_t slice) {
    assert(rows.box.columns.start == 0 && rows.row_pitch == rows.box.columns.stop);
    return sum_of_size(array_at(rows, slice, rows.box.rows.start, 0),
                       (uint32_t)(rows.box.rows.start * rows.row_pitch),
                       (uint32_t)box_frame_size(rows.box), sample_bytes(rows.type));
}

uint64_t checksum_chained(uint64_t hash, const void *data, int64_t count, int64_t voxel_bytes) {
    const uint64_t checksum = checksum_of(data, count, voxel_bytes);
    return hash_bytes(hash, &checksum, sizeof checksum);
}

uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return hash;
}
