/* SIRT: x grows by C·Aᵀ·R·w·(b − A·x), where R holds the reciprocals of A's sums along each ray,
 * and C those of the weights that reach each voxel. */
#include "solve/solver.h"

enum { VALUES, VOXEL_GAINS, CORRECTION, VOXEL_FIELDS };
enum { RAY_GAINS, MISFIT, RAY_FIELDS };

/* Of the typical sum. A model whose weights ripple can give sums near 0 at its edges. */
static const double least_sum = 0.05;

static status invert_sums(const struct space *space, struct field *sums) {
    struct totals totals = {0};
    const status result = space_dot(space, sums, sums, &totals);
    if (result)
        return result;
    const double typical = totals.second > 0 ? totals.first / totals.second : 1;
    struct invert_sums_formula invert = {.least = (float)(least_sum * typical)};
    const struct task task = {.runner = space->formulas->invert_sums,
                              .formula = &invert,
                              .operands = {{sums, ACCESS_UPDATE, &invert.sums}}};
    return space_run(space, &task, NULL);
}

static status prepare(struct solver *solver) {
    const struct linop *model = &solver->problem->model;
    status result = space_fill(model->domain, solver->voxels[CORRECTION], 1);
    if (!result)
        result = linop_forward(model, solver->voxels[CORRECTION], solver->rays[RAY_GAINS]);
    if (!result)
        result = invert_sums(model->range, solver->rays[RAY_GAINS]);
    if (!result)
        result = linop_adjoint(model, solver->problem->weights, solver->voxels[VOXEL_GAINS]);
    return result ? result : invert_sums(model->domain, solver->voxels[VOXEL_GAINS]);
}

static status weigh_misfit(const struct solver *solver, struct solver_step *step) {
    const struct problem *problem = solver->problem;
    struct sirt_rays_formula rays;
    const struct task task = {.runner = problem->model.range->formulas->sirt_rays,
                              .formula = &rays,
                              .operands = {{solver->rays[MISFIT], ACCESS_UPDATE, &rays.misfit.rays},
                                           {problem->data, ACCESS_READ, &rays.misfit.data},
                                           {problem->weights, ACCESS_READ, &rays.misfit.weights},
                                           {solver->rays[RAY_GAINS], ACCESS_READ, &rays.gains}}};
    struct totals totals = {0};
    const status result = space_run(problem->model.range, &task, &totals);
    step->misfit_square = totals.first;
    return result;
}

static status correct(const struct solver *solver, struct solver_step *step) {
    const struct space *domain = solver->problem->model.domain;
    struct sirt_voxels_formula voxels = {.floor = solver_floor(solver)};
    const struct task task = {
        .runner = domain->formulas->sirt_voxels,
        .formula = &voxels,
        .operands = {{solver->voxels[VALUES], ACCESS_UPDATE, &voxels.voxels},
                     {solver->voxels[CORRECTION], ACCESS_READ, &voxels.correction},
                     {solver->voxels[VOXEL_GAINS], ACCESS_READ, &voxels.gains}}};
    struct totals totals = {0};
    const status result = space_run(domain, &task, &totals);
    step->change_square = totals.first;
    step->value_square = totals.second;
    return result;
}

static status iterate(struct solver *solver, struct solver_step *step) {
    const struct linop *model = &solver->problem->model;
    status result = linop_forward(model, solver->voxels[VALUES], solver->rays[MISFIT]);
    if (!result)
        result = weigh_misfit(solver, step);
    if (!result)
        result = linop_adjoint(model, solver->rays[MISFIT], solver->voxels[CORRECTION]);
    return result ? result : correct(solver, step);
}

const struct solver_kind sirt_solver = {.name = "sirt",
                                        .voxel_fields = VOXEL_FIELDS,
                                        .kept_voxel_fields = 1,
                                        .ray_fields = RAY_FIELDS,
                                        .coupling = COUPLING_NONE,
                                        .is_positive = true,
                                        .most_iterations = 1000,
                                        .prepare = prepare,
                                        .step = iterate,
                                        .has_converged = solver_has_fitted};
