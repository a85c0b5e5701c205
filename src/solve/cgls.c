/* Conjugate gradients for the least Σ w·(A·x − b)², after Hestenes and Stiefel (1952). They allow
 * no bound on the way, so negative values are removed only from the result. */
#include "solve/solver.h"

enum { VALUES, DIRECTION, GRADIENT, VOXEL_FIELDS };
enum { RESIDUAL, WORK, RAY_FIELDS };

/* Moves the residual by `length` times the work's rays, and finds the new gradient and its square.
 */
static status follow_residual(struct solver *solver, double length, double *misfit_square,
                              double *gradient_square) {
    const struct linop *model = &solver->problem->model;
    struct cgls_residual_formula follow = {.step = (float)length};
    const struct task task = {
        .runner = model->range->formulas->cgls_residual,
        .formula = &follow,
        .operands = {{solver->rays[RESIDUAL], ACCESS_UPDATE, &follow.residual},
                     {solver->rays[WORK], ACCESS_UPDATE, &follow.rays},
                     {solver->problem->weights, ACCESS_READ, &follow.weights}}};
    struct field *gradient = solver->voxels[GRADIENT];
    struct totals totals = {0};
    status result = space_run(model->range, &task, &totals);
    *misfit_square = totals.first;
    if (!result)
        result = linop_adjoint(model, solver->rays[WORK], gradient);
    if (!result)
        result = space_dot(model->domain, gradient, gradient, &totals);
    *gradient_square = totals.first;
    return result;
}

static status start(struct solver *solver) {
    const struct linop *model = &solver->problem->model;
    double misfit_square = 0;
    status result = space_mix(model->range, 1, solver->rays[RESIDUAL], 1, solver->problem->data);
    if (!result)
        result = space_fill(model->range, solver->rays[WORK], 0);
    if (!result)
        result = follow_residual(solver, 0, &misfit_square, &solver->progress.carried);
    if (result)
        return result;
    return space_mix(model->domain, 1, solver->voxels[DIRECTION], 1, solver->voxels[GRADIENT]);
}

/* How far along the direction the misfit is least. It leaves the direction's rays in the work. */
static status find_length(const struct solver *solver, double *length) {
    const struct linop *model = &solver->problem->model;
    struct weighted_square_formula square;
    const struct task task = {
        .runner = model->range->formulas->weighted_square,
        .formula = &square,
        .operands = {{solver->rays[WORK], ACCESS_READ, &square.rays},
                     {solver->problem->weights, ACCESS_READ, &square.weights}}};
    struct totals totals = {0};
    status result = linop_forward(model, solver->voxels[DIRECTION], solver->rays[WORK]);
    if (!result)
        result = space_run(model->range, &task, &totals);
    *length = totals.first == 0 ? 0 : solver->progress.carried / totals.first;
    return result;
}

/* Adds `length` times the direction to x, and keeps x above the floor. */
static status advance(const struct solver *solver, double length, float floor) {
    const struct space *domain = solver->problem->model.domain;
    struct mix_formula mix = {.keep = 1, .take = (float)length, .floor = floor};
    const struct task task = {.runner = domain->formulas->mix,
                              .formula = &mix,
                              .operands = {{solver->voxels[VALUES], ACCESS_UPDATE, &mix.target},
                                           {solver->voxels[DIRECTION], ACCESS_READ, &mix.source}}};
    return space_run(domain, &task, NULL);
}

static status iterate(struct solver *solver, struct solver_step *step) {
    const double last_square = solver->progress.carried;
    double length = 0;
    status result = find_length(solver, &length);
    if (!result)
        result = advance(solver, length, -INFINITY);
    if (!result)
        result = follow_residual(solver, length, &step->misfit_square, &solver->progress.carried);
    if (result)
        return result;
    const double keep = last_square == 0 ? 0 : solver->progress.carried / last_square;
    return space_mix(solver->problem->model.domain, keep, solver->voxels[DIRECTION], 1,
                     solver->voxels[GRADIENT]);
}

static status finish(struct solver *solver) {
    return advance(solver, 0, solver_floor(solver));
}

const struct solver_kind cgls_solver = {.name = "cgls",
                                        .voxel_fields = VOXEL_FIELDS,
                                        .kept_voxel_fields = 2,
                                        .ray_fields = RAY_FIELDS,
                                        .kept_ray_fields = 1,
                                        .coupling = COUPLING_ALL,
                                        .most_iterations = 200,
                                        .start = start,
                                        .step = iterate,
                                        .has_converged = solver_has_fitted,
                                        .finish = finish};
