/* A reconstructed volume: slices of `rows` × `columns`, one after another. */
#ifndef CORE_DATA_VOLUME_H
#define CORE_DATA_VOLUME_H

#include "core/data/swept.h"
#include "core/numbers.h"
#include "core/sample.h"

struct volume {
    int64_t times;  /* 0 where there is no such axis */
    int64_t slices; /* at each time */
    int64_t rows, columns;
    enum sample_type type;
    double range[2];        /* for integers: the values of 0 and of the greatest */
    double noise;           /* as measured for --compress noise; else 0 */
    double center;          /* the axis as a column of the full detector */
    double tilt;            /* by how much it moves from the detector's top row to the bottom one */
    const double *trials;   /* in a sweep, the value of each slice; else NULL */
    enum swept swept;       /* what those are values of */
    double voxel_size;      /* µm; 0 where unknown, and the values are then per pixel */
    double slice_thickness; /* µm */
};

/* The slices of all times. */
static inline int64_t volume_count(const struct volume *volume) {
    return larger(1, volume->times) * volume->slices;
}

/* Gives the rank, 3 or 4. */
static inline int volume_shape(const struct volume *volume, int64_t shape[4]) {
    const int64_t lengths[] = {volume->times, volume->slices, volume->rows, volume->columns};
    const int rank = volume->times > 0 ? 4 : 3;
    memcpy(shape, lengths + 4 - rank, (size_t)rank * sizeof *shape);
    return rank;
}

static inline int64_t volume_slice_bytes(const struct volume *volume) {
    return volume->rows * volume->columns * sample_bytes(volume->type);
}

static inline int64_t volume_bytes(const struct volume *volume) {
    return volume_count(volume) * volume_slice_bytes(volume);
}

static inline const char *volume_units(const struct volume *volume) {
    return volume->voxel_size > 0 ? "1/cm" : "1/pixel";
}

/* The greatest integer that a voxel can hold; 0 for floating-point types. */
FORMULA int volume_top_level(enum sample_type type) {
    if (type == SAMPLE_UINT8)
        return UINT8_MAX;
    return type == SAMPLE_UINT16 ? UINT16_MAX : 0;
}

/* A value is offset + scale · what is stored. */
static inline double volume_scale(const struct volume *volume) {
    const int top = volume_top_level(volume->type);
    return top > 0 ? (volume->range[1] - volume->range[0]) / top : 1;
}

static inline double volume_offset(const struct volume *volume) {
    return volume_top_level(volume->type) > 0 ? volume->range[0] : 0;
}

#endif
