/* A point or a direction in space. */
#ifndef CORE_VECTOR_H
#define CORE_VECTOR_H

#include "core/portable.h"

#include <math.h>

struct vector {
    double x, y, z;
};

static inline struct vector vector_of(double x, double y, double z) {
    const struct vector vector = {.x = x, .y = y, .z = z};
    return vector;
}

static inline struct vector vector_scaled(struct vector a, double factor) {
    return vector_of(a.x * factor, a.y * factor, a.z * factor);
}

/* start + steps · step */
static inline struct vector vector_moved(struct vector start, struct vector step, double steps) {
    return vector_of(start.x + steps * step.x, start.y + steps * step.y, start.z + steps * step.z);
}

static inline struct vector vector_difference(struct vector a, struct vector b) {
    return vector_moved(a, b, -1);
}

static inline double vector_dot(struct vector a, struct vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b) {
    return vector_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double vector_length(struct vector a) {
    return sqrt(vector_dot(a, a));
}

/* Seen from above. */
static inline double vector_level_length(struct vector a) {
    return hypot(a.x, a.y);
}

static inline struct vector vector_unit(struct vector a) {
    return vector_scaled(a, 1 / vector_length(a));
}

#endif
