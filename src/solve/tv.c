/* Total variation: the x with the least ½·Σ w·(A·x − b)² + λ·Σ |slope of x|.
 *
 * The method is that of Chambolle and Pock (2011), over-relaxed as by Condat (2013). The rays have
 * dual values y, which at the solution are w·(A·x − b). Their step S is not a number but the filter
 * that balances A, so that coarse and fine detail converge alike. For weights of 1 that step is
 *
 *     y ← y + S/(1 + S)·(w·(A·x − b) − y).
 *
 * It is used for all weights up to 1, which changes the path but not the solution. */
#include "core/memory.h"
#include "solve/solver.h"

#include <stdlib.h>

enum { VALUES, COLUMN_DUALS, ROW_DUALS, FRAME_DUALS, AHEAD, VOXEL_FIELDS };
enum { RAY_DUALS, WORK, RAY_FIELDS };

/* λ, in standard deviations of the noise in Aᵀ·w·b. */
static const double noise_weight = 1.4;
/* The voxels' step times λ, as a share of a typical value. */
static const double step_share = 0.07;
static const float relaxation = 1.7F;
/* The steps are stable while step·(AᵀSA + the slopes' step·∇ᵀ∇) is at most 1. The rays get this
 * much of it. */
static const double rays_share = 0.5;
/* The distance to the solution falls about as 1/iterations. When the iterations times the last
 * change are below this, less than 1% of it is left. */
static const double converged_change = 0.05;
/* Plain descent is stable up to 2 on this scale. */
static const double descent_step = 1.5;
enum { POWER_ITERATIONS = 12, DESCENTS = 8, LEAST_ITERATIONS = 20 };

/* The mean of a field, each element counted by its own value. */
static status typical_of(const struct space *space, struct field *field, double *typical) {
    struct totals totals = {0};
    const status result = space_dot(space, field, field, &totals);
    *typical = totals.second == 0 ? 0 : totals.first / fabs(totals.second);
    return result;
}

/* A voxel adds up the noise of the rays that cross it, each times its length there. */
static status measure_voxel_noise(struct solver *solver) {
    const struct problem *problem = solver->problem;
    double lengths = 0;
    status result = linop_adjoint(&problem->model, problem->weights, solver->voxels[AHEAD]);
    if (!result)
        result = typical_of(problem->model.domain, solver->voxels[AHEAD], &lengths);
    solver->scales.voxel_noise = solver->scales.noise * sqrt(lengths * problem->voxel_length);
    return result;
}

/* From Aᵀb, a blurred picture with little noise, scaled to fit the data best. */
static status measure_typical_value(struct solver *solver) {
    const struct linop *model = &solver->problem->model;
    struct field *blurred = solver->voxels[AHEAD];
    struct field *rays = solver->rays[WORK];
    struct totals picture = {0};
    struct totals projected = {0};
    status result = linop_adjoint(model, solver->problem->data, blurred);
    if (!result)
        result = space_dot(model->domain, blurred, blurred, &picture);
    if (!result)
        result = linop_forward(model, blurred, rays);
    if (!result)
        result = space_dot(model->range, rays, rays, &projected);
    if (result || projected.first == 0)
        return result;
    /* With no sample, the picture's sum may be near 0. */
    const double least_sum = 0.1 * sqrt(picture.first * (double)box_size(model->domain->box));
    const double typical = picture.first / fmax(fabs(picture.second), least_sum);
    solver->scales.typical_value = typical * picture.first / projected.first;
    return STATUS_OK;
}

/* Replaces x by AᵀRA·x/‖x‖, and `*norm`, which was ‖x‖, by its new length. */
static status raise_power(const struct solver *solver, double *norm) {
    const struct problem *problem = solver->problem;
    const struct linop *model = &problem->model;
    struct field *values = solver->voxels[VALUES];
    struct totals totals = {0};
    status result = linop_forward(model, values, solver->rays[WORK]);
    if (!result)
        result = problem->filter.apply(problem->filter.self, solver->rays[WORK]);
    if (!result)
        result = linop_adjoint(model, solver->rays[WORK], solver->voxels[AHEAD]);
    if (!result)
        result = space_mix(model->domain, 0, values, 1 / *norm, solver->voxels[AHEAD]);
    if (!result)
        result = space_dot(model->domain, values, values, &totals);
    *norm = sqrt(totals.first);
    return result;
}

static status measure_norm(struct solver *solver) {
    const struct problem *problem = solver->problem;
    const struct space *domain = problem->model.domain;
    struct scatter_formula scatter;
    const struct task task = {
        .runner = domain->formulas->scatter,
        .formula = &scatter,
        .operands = {{solver->voxels[VALUES], ACCESS_WRITE, &scatter.target}}};
    double norm = sqrt((double)box_size(domain->box));
    status result = problem->filter.set_gains(problem->filter.self, problem->filter.balance);
    if (!result)
        result = space_run(domain, &task, NULL);
    for (int i = 0; i < POWER_ITERATIONS && norm > 0 && !result; i++)
        result = raise_power(solver, &norm);
    solver->scales.balanced_norm = norm;
    return result;
}

static status measure(struct solver *solver) {
    solver->scales.typical_value = 0;
    status result = measure_voxel_noise(solver);
    if (!result)
        result = measure_typical_value(solver);
    return result ? result : measure_norm(solver);
}

/* λ. Data that are all 0 have no scale, and any will do. */
static double weight_of(const struct solver *solver) {
    const double weight = noise_weight * solver->settings.smoothing * solver->scales.voxel_noise;
    return weight > 0 ? weight : 1;
}

static double voxel_step(const struct solver *solver) {
    const double typical = solver->scales.typical_value;
    return step_share * (typical > 0 ? typical : 1) / weight_of(solver);
}

static status prepare(struct solver *solver) {
    const struct ray_filter *filter = &solver->problem->filter;
    float *gains = memory_zeroed(filter->frequencies, sizeof *gains);
    if (!gains)
        return fail_memory("the solver's filter");
    const double least = voxel_step(solver) * solver->scales.balanced_norm / rays_share;
    for (int k = 0; k < filter->frequencies; k++)
        gains[k] = (float)(filter->balance[k] / (filter->balance[k] + least));
    const status result = filter->set_gains(filter->self, gains);
    free(gains);
    return result;
}

/* x grows by a multiple of Aᵀ·S/(1 + S)·w·(b − A·x). */
static status descend(const struct solver *solver) {
    const struct problem *problem = solver->problem;
    const struct linop *model = &problem->model;
    struct field *work = solver->rays[WORK];
    struct misfit_formula misfit;
    const struct task task = {.runner = model->range->formulas->misfit,
                              .formula = &misfit,
                              .operands = {{work, ACCESS_UPDATE, &misfit.rays},
                                           {problem->data, ACCESS_READ, &misfit.data},
                                           {problem->weights, ACCESS_READ, &misfit.weights}}};
    status result = linop_forward(model, solver->voxels[VALUES], work);
    if (!result)
        result = space_run(model->range, &task, NULL);
    if (!result)
        result = problem->filter.apply(problem->filter.self, work);
    if (!result)
        result = linop_adjoint(model, work, solver->voxels[AHEAD]);
    if (result)
        return result;
    const double step = descent_step * voxel_step(solver) / rays_share;
    return space_mix(model->domain, 1, solver->voxels[VALUES], step, solver->voxels[AHEAD]);
}

/* From x = 0 the sample's outline would swing about its place for a hundred iterations. A few steps
 * of plain descent bring it there, much as a smooth filtered back-projection would. */
static status start(struct solver *solver) {
    status result = STATUS_OK;
    for (int i = 0; i < DESCENTS && !result; i++)
        result = descend(solver);
    return result;
}

static status move_voxels(const struct solver *solver, float how_far, struct solver_step *step) {
    const struct linop *model = &solver->problem->model;
    struct field *const *fields = solver->voxels;
    struct tv_voxels_formula move = {.duals = {.frame_gain = (float)solver->problem->frame_gain},
                                     .step = (float)voxel_step(solver),
                                     .relaxation = how_far,
                                     .floor = solver_floor(solver),
                                     .margins = solver->problem->margins};
    const struct task task = {
        .runner = model->domain->formulas->tv_voxels,
        .formula = &move,
        .operands = {{fields[VALUES], ACCESS_UPDATE, &move.voxels},
                     {fields[AHEAD], ACCESS_UPDATE, &move.ahead},
                     {fields[COLUMN_DUALS], ACCESS_READ, &move.duals.columns},
                     {fields[ROW_DUALS], ACCESS_READ, &move.duals.rows},
                     {fields[FRAME_DUALS], ACCESS_READ_BEFORE, &move.duals.frames}}};
    struct totals totals = {0};
    status result = linop_adjoint(model, solver->rays[RAY_DUALS], fields[AHEAD]);
    if (!result)
        result = space_run(model->domain, &task, &totals);
    step->change_square = totals.first;
    step->value_square = totals.second;
    return result;
}

static status move_slope_duals(const struct solver *solver) {
    const struct space *domain = solver->problem->model.domain;
    struct field *const *fields = solver->voxels;
    const double gain = range_length(domain->box.frames) > 1 ? solver->problem->frame_gain : 0;
    const double slopes_norm = 8 + 4 * gain * gain;
    struct tv_slopes_formula move = {
        .duals = {.frame_gain = (float)gain},
        .step = (float)((1 - rays_share) / slopes_norm / voxel_step(solver)),
        .relaxation = relaxation,
        .weight = (float)weight_of(solver)};
    const struct task task = {
        .runner = domain->formulas->tv_slopes,
        .formula = &move,
        .operands = {{fields[AHEAD], ACCESS_READ_AFTER, &move.ahead},
                     {fields[COLUMN_DUALS], ACCESS_UPDATE, &move.duals.columns},
                     {fields[ROW_DUALS], ACCESS_UPDATE, &move.duals.rows},
                     {fields[FRAME_DUALS], ACCESS_UPDATE, &move.duals.frames}}};
    return space_run(domain, &task, NULL);
}

static status move_ray_duals(const struct solver *solver, struct solver_step *step) {
    const struct problem *problem = solver->problem;
    const struct space *range = problem->model.range;
    struct field *work = solver->rays[WORK];
    struct tv_rays_formula shortfall;
    const struct task task = {.runner = range->formulas->tv_rays,
                              .formula = &shortfall,
                              .operands = {{work, ACCESS_UPDATE, &shortfall.rays},
                                           {solver->rays[RAY_DUALS], ACCESS_READ, &shortfall.duals},
                                           {problem->data, ACCESS_READ, &shortfall.data},
                                           {problem->weights, ACCESS_READ, &shortfall.weights}}};
    struct totals totals = {0};
    status result = linop_forward(&problem->model, solver->voxels[AHEAD], work);
    if (!result)
        result = space_run(range, &task, &totals);
    step->misfit_square = totals.first;
    if (!result)
        result = problem->filter.apply(problem->filter.self, work);
    return result ? result : space_mix(range, 1, solver->rays[RAY_DUALS], relaxation, work);
}

static status iterate(struct solver *solver, struct solver_step *step) {
    status result = move_voxels(solver, relaxation, step);
    if (!result)
        result = move_slope_duals(solver);
    return result ? result : move_ray_duals(solver, step);
}

static bool has_converged(const struct solver *solver) {
    const struct solver_progress *progress = &solver->progress;
    return progress->iterations >= LEAST_ITERATIONS &&
           progress->iterations * progress->change <
               (1 + solver->settings.leniency) * converged_change;
}

/* An over-relaxed x overshoots, also past the floor. The last step is a plain one. */
static status finish(struct solver *solver) {
    struct solver_step step;
    return move_voxels(solver, 1, &step);
}

const struct solver_kind tv_solver = {.name = "tv",
                                      .voxel_fields = VOXEL_FIELDS,
                                      .kept_voxel_fields = AHEAD,
                                      .ray_fields = RAY_FIELDS,
                                      .kept_ray_fields = WORK,
                                      .coupling = COUPLING_NEIGHBOURS,
                                      .is_positive = true,
                                      .most_iterations = 500,
                                      .weight = weight_of,
                                      .measure = measure,
                                      .prepare = prepare,
                                      .start = start,
                                      .step = iterate,
                                      .has_converged = has_converged,
                                      .finish = finish};
