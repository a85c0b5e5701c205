/* What a solver is given: find the x for which A·x is near the data. Nothing here knows of
 * geometry, devices, files or ranks. */
#ifndef SOLVE_PROBLEM_H
#define SOLVE_PROBLEM_H

#include "solve/space.h"

/* A linear operator A, from voxels to rays, and its exact adjoint. Each call sets all of its
 * target. */
struct linop {
    const struct space *domain, *range;
    void *self;
    status (*forward)(void *self, struct field *voxels, struct field *rays);
    status (*adjoint)(void *self, struct field *rays, struct field *voxels);
};

/* A symmetric filter on the rays, with a gain for each of its frequencies. */
struct ray_filter {
    int frequencies;
    /* Positive gains R, of any scale, for which AᵀRA is as near to the identity as it can be. */
    const float *balance;
    void *self;
    status (*set_gains)(void *self, const float *gains);
    status (*apply)(void *self, struct field *rays);
};

struct problem {
    struct linop model;
    struct ray_filter filter;
    /* In the model's range, and all finite. A weight is inversely as its ray's variance, with any
     * scale; 0 leaves the ray out. Starting a solver scales and caps the weights. */
    struct field *data, *weights;
    /* These come with no weight, so that they have no say in the noise. They are then fitted like
     * typical rays. */
    struct guessed_columns guessed;
    double voxel_length;    /* the line integral across one voxel of value 1 */
    double frame_gain;      /* a voxel's width over its thickness */
    struct margins margins; /* of voxels that nobody wants, and that need not converge */
};

static inline status linop_forward(const struct linop *linop, struct field *voxels,
                                   struct field *rays) {
    return linop->forward(linop->self, voxels, rays);
}

static inline status linop_adjoint(const struct linop *linop, struct field *rays,
                                   struct field *voxels) {
    return linop->adjoint(linop->self, rays, voxels);
}

#endif
