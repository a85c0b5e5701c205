/* A reconstructed volume: slices of `size` × `size`, one after another. */
#ifndef CORE_VOLUME_H
#define CORE_VOLUME_H

#include "core/sample.h"

struct volume {
    int64_t slices, size;
    enum sample_type type;
    double center;     /* the axis as a column of the full detector */
    double voxel_size; /* µm; 0 where unknown, and the values are then per pixel */
};

static inline int64_t volume_slice_bytes(const struct volume *volume) {
    return volume->size * volume->size * sample_bytes(volume->type);
}

static inline int64_t volume_bytes(const struct volume *volume) {
    return volume->slices * volume_slice_bytes(volume);
}

static inline const char *volume_units(const struct volume *volume) {
    return volume->voxel_size > 0 ? "1/cm" : "1/pixel";
}

#endif
