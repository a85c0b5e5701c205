/* What a back end does to make a map: plan, insert batches, transform, destroy. */
#ifndef PARTICLES_BACKEND_H
#define PARTICLES_BACKEND_H

#include "core/device.h"
#include "particles/insertion.h"

struct map_shape {
    int box;
    int slot_box;                      /* the largest image's */
    enum sample_type type;             /* of the images */
    int batch;                         /* the most images in one call */
    bool transforms;                   /* this rank also turns the sums into maps */
    const struct optics_group *groups; /* on the host */
    int group_count;
};

/* Some images of a batch, which have one box. */
struct map_batch {
    int count, box;
    const int32_t *picks; /* their places in the batch, rising */
    const void *images;   /* the batch's, on the device: [y][x] at the start of each slot */
    const struct particle *particles; /* the batch's, on the host */
};

struct map_backend {
    int64_t (*workspace_bytes)(const struct device *device, const struct map_shape *shape);
    /* Allocates everything, with the sums at 0. Destroy the plan even after failure. */
    status (*plan)(struct device *device, const struct map_shape *shape, void **plan);
    /* Adds the images to the sums of their halves. `*seconds` is the time by the device's own
     * clock. */
    status (*insert)(void *plan, const struct map_batch *batch, double *seconds);
    /* On the device: the cells of half 0, then those of half 1. */
    struct cell *(*sums)(void *plan);
    /* Fills `map`, box³ on the host, with the uncorrected inverse transform of map_coefficient for
     * `halves` half sets from `first_half` on. `rotations` begin with the identity. `*total` is the
     * coefficient at the origin. */
    status (*transform)(void *plan, int first_half, int halves, const float *rotations, int order,
                        float *map, float *total);
    void (*destroy)(void *plan);

    /* cube_forward or cube_backward for a cube on the device, in order with the passes. It needs no
     * plan, and may take as much memory again as the cube while it runs. */
    status (*transform_cube)(struct device *device, struct cube cube, bool inverse);
};

#endif
