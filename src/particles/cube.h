/* Cubes of real values, and their transforms in place, on the host's threads. */
#ifndef PARTICLES_CUBE_H
#define PARTICLES_CUBE_H

#include "core/complex32.h"
#include "core/status.h"

/* As a transform it is [z][y][side/2 + 1]; as real values, rows are padded to that length. */
struct cube {
    int side;
    struct complex32 *data;
};

/* The frequency at a place of a transform of that length. */
FORMULA int signed_frequency(int place, int length) {
    return place < (length + 1) / 2 ? place : place - length;
}

static inline int64_t cube_bytes(int side) {
    return (int64_t)side * side * (side / 2 + 1) * (int64_t)sizeof(struct complex32);
}

static inline struct complex32 *cube_row(const struct cube *cube, int64_t z, int64_t y) {
    return cube->data + (z * cube->side + y) * (cube->side / 2 + 1);
}

static inline float *cube_real_row(const struct cube *cube, int64_t z, int64_t y) {
    return &cube_row(cube, z, y)->re;
}

/* Zeroed. Destroy it even after failure. */
status cube_create(int side, struct cube *cube);
void cube_destroy(struct cube *cube);

/* Neither scales. Call them from one thread at a time. */
status cube_forward(const struct cube *cube, int threads);
status cube_backward(const struct cube *cube, int threads);

#endif
