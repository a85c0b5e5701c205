/* A projector gives the line integrals of a volume, and its adjoint spreads them back. It neither
 * corrects, filters, weighs nor masks. Voxels and pixels beyond the arrays count as 0.
 *
 * Arrays are floats on the device, and their boxes say which voxels and pixels they hold. So a
 * large problem may be done in blocks, whose results add up to that of the whole. No call is
 * collective. */
#ifndef TOMO_PROJECT_PROJECTOR_H
#define TOMO_PROJECT_PROJECTOR_H

#include "core/device.h"
#include "tomo/geometry/geometry.h"

C_DECLARATIONS_BEGIN

struct projector_setup {
    struct geometry geometry; /* its lists need last only until `create` returns */
    struct voxel_grid grid;
    /* No later call has a box that is longer than these along any side. */
    struct box most_voxels, most_projections;
};

enum deposit { DEPOSIT_SET, DEPOSIT_ADD };

struct projector_kind {
    /* The variance by which it blurs along a slice's rows and columns, in voxels². */
    float blur;
    /* What `create` would take of the device. */
    int64_t (*bytes)(const struct device *device, const struct projector_setup *setup);
    /* Destroy it even after failure. */
    status (*create)(struct device *device, const struct projector_setup *setup, void **self);
    /* These two only queue their work, between the passes' `begin` and `finish`. */
    status (*forward)(void *self, struct array voxels, struct array projections, enum deposit how);
    status (*adjoint)(void *self, struct array projections, struct array voxels, enum deposit how);
    void (*destroy)(void *self);
};

struct projector {
    const struct projector_kind *kind;
    void *self;
};

/* Destroy it even after failure. */
static inline status projector_create(const struct projector_kind *kind, struct device *device,
                                      const struct projector_setup *setup,
                                      struct projector *projector) {
    projector->kind = kind;
    projector->self = NULL;
    return kind->create(device, setup, &projector->self);
}

/* A zeroed projector is ignored. */
static inline void projector_destroy(struct projector *projector) {
    if (projector->self)
        projector->kind->destroy(projector->self);
    projector->self = NULL;
}

C_DECLARATIONS_END
#endif
