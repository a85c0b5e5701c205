/* A problem for the solvers that lies whole on one device. No call is collective. */
#ifndef TOMO_ITERATIVE_DEVICE_PROBLEM_H
#define TOMO_ITERATIVE_DEVICE_PROBLEM_H

#include "solve/device_space.h"
#include "solve/solver.h"
#include "tomo/project/projector.h"
#include "tomo/project/row_filter.h"

/* It must stay where it is while it is in use. The caller fills the problem's data and weights,
 * through device_space_array, and may set the spaces' boxes to others that the setup allows. */
struct device_problem {
    struct problem problem;
    struct device_space voxels, rays;
    struct projector projector;
    struct box most_rays;
    struct row_filter *filter;
    float *balance;
};

/* What the problem and a solver of that kind take of the device. */
int64_t device_problem_bytes(const struct projector_kind *kind, const struct device *device,
                             const struct projector_setup *setup, const struct solver_kind *solver);
/* The spaces have the setup's longest boxes. Destroy it even after failure. */
status device_problem_create(const struct projector_kind *kind, struct device *device,
                             const struct projector_setup *setup, struct device_problem *own);
/* A zeroed one is ignored. */
void device_problem_destroy(struct device_problem *own);

#endif
