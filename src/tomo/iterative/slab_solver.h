/* Solves a *slab* of an upright parallel beam on one device: some detector rows, and a slice that
 * is level with each. Slices are numbered as their rows. No call is collective. */
#ifndef TOMO_ITERATIVE_SLAB_SOLVER_H
#define TOMO_ITERATIVE_SLAB_SOLVER_H

#include "tomo/iterative/device_problem.h"
#include "tomo/iterative/solver_plan.h"

/* It must stay where it is while it is in use. */
struct slab_solver {
    struct solver_plan plan;
    struct device_problem problem;
    struct solver solver;
};

/* For slabs of at most so many rows. */
struct projector_setup slab_solver_setup(const struct geometry *geometry,
                                         const struct voxel_grid *grid, int64_t most_rows);
int64_t slab_solver_bytes(const struct solver_plan *plan, const struct device *device,
                          const struct projector_setup *setup);
/* Destroy it even after failure. */
status slab_solver_create(const struct solver_plan *plan, struct device *device,
                          const struct projector_setup *setup, struct slab_solver *slab);
/* Between the passes' `begin` and `finish`. The two arrays have one box, of all views and columns.
 * The slices are dense, and last until the next call. It hears a request to stop. */
status slab_solver_solve(struct slab_solver *slab, struct array data, struct array weights,
                         struct array *slices);
/* A zeroed one is ignored. */
void slab_solver_destroy(struct slab_solver *slab);

#endif
