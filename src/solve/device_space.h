/* The simplest space: each vector is one dense array on one device. */
#ifndef SOLVE_DEVICE_SPACE_H
#define SOLVE_DEVICE_SPACE_H

#include "solve/space.h"

/* It must stay where it is while it is in use. */
struct device_space {
    struct space space;
    struct device *device;
    int64_t field_bytes;
};

/* Its fields have room for `largest`, which is also its box at first. The caller may set the
 * space's box to any other with no more elements, and the fields' values are then lost. */
void device_space_open(struct device *device, struct box largest, struct device_space *own);
struct array device_space_array(const struct device_space *own, struct field *field);

#endif
