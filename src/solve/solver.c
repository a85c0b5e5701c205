#include "solve/solver.h"

#include "solve/noise.h"

/* The residual is 1 at x = 0. A sound solver may overshoot by a few times, but only at first. */
static const double most_early_residual = 100, most_late_residual = 2;
enum { EARLY_ITERATIONS = 40 };

/* A fit has gone far enough at this share of the residual that noise alone would leave; a part of
 * the noise is fitted from the first iteration on. */
static const double fitted_noise_share = 0.9;
/* But not while one iteration still lowers the residual by more than this. */
static const double steep_gain = 0.12;
/* Or where the last half of its iterations have lowered the residual by less than this. */
static const double least_gain = 0.05;

static status create_fields(const struct space *space, int count, struct field **fields) {
    status result = STATUS_OK;
    for (int i = 0; i < count && !result; i++)
        result = space->kind->create_field(space->self, &fields[i]);
    return result;
}

static void destroy_fields(const struct space *space, struct field **fields) {
    for (int i = 0; i < SOLVER_MOST_FIELDS; i++) {
        space->kind->destroy_field(space->self, fields[i]);
        fields[i] = NULL;
    }
}

static status clear_fields(const struct space *space, int count, struct field *const *fields) {
    status result = STATUS_OK;
    for (int i = 0; i < count && !result; i++)
        result = space_fill(space, fields[i], 0);
    return result;
}

status solver_create(const struct solver_kind *kind, const struct problem *problem,
                     struct solver_settings settings, struct solver *solver) {
    assert(settings.iterations >= 0 && settings.iterations <= SOLVER_MOST_ITERATIONS);
    memset(solver, 0, sizeof *solver);
    solver->kind = kind;
    solver->problem = problem;
    solver->settings = settings;
    const status result = create_fields(problem->model.domain, kind->voxel_fields, solver->voxels);
    return result ? result : create_fields(problem->model.range, kind->ray_fields, solver->rays);
}

void solver_destroy(struct solver *solver) {
    if (!solver->problem)
        return;
    destroy_fields(solver->problem->model.domain, solver->voxels);
    destroy_fields(solver->problem->model.range, solver->rays);
}

static status cap_weights(struct solver *solver) {
    const struct problem *problem = solver->problem;
    const struct space *range = problem->model.range;
    struct cap_weights_formula cap = {.cap = (float)solver->scales.weight_cap,
                                      .guessed = problem->guessed};
    const struct task task = {.runner = range->formulas->cap_weights,
                              .formula = &cap,
                              .operands = {{problem->data, ACCESS_READ, &cap.data},
                                           {problem->weights, ACCESS_UPDATE, &cap.weights}}};
    struct totals totals = {0};
    const status result = space_run(range, &task, &totals);
    solver->data_square = totals.first;
    solver->noise_square = totals.second * solver->scales.noise * solver->scales.noise;
    if (!result && !isfinite(solver->data_square))
        return fail_run("%s cannot start: the projections hold values that are not finite",
                        solver->kind->name);
    return result;
}

status solver_take_data(struct solver *solver, const struct solver_scales *scales) {
    status result = STATUS_OK;
    if (scales)
        solver->scales = *scales;
    else
        result = noise_measure(solver->problem, &solver->scales.weight_cap, &solver->scales.noise);
    if (!result)
        result = cap_weights(solver);
    if (!result)
        result = noise_bound_misfit(solver->problem, solver->data_square, &solver->noise_square);
    if (!result && !scales && solver->kind->measure)
        result = solver->kind->measure(solver);
    return result;
}

status solver_start(struct solver *solver) {
    const struct solver_kind *kind = solver->kind;
    const struct linop *model = &solver->problem->model;
    memset(&solver->progress, 0, sizeof solver->progress);
    status result = kind->prepare ? kind->prepare(solver) : STATUS_OK;
    if (!result)
        result = clear_fields(model->domain, kind->kept_voxel_fields, solver->voxels);
    if (!result)
        result = clear_fields(model->range, kind->kept_ray_fields, solver->rays);
    if (!result && kind->start)
        result = kind->start(solver);
    return result;
}

static double root_of_ratio(double square, double whole_square) {
    return square == 0 ? 0 : sqrt(square / whole_square);
}

bool solver_has_converged(const struct solver *solver) {
    if (solver->progress.ending == SOLVER_CONVERGED)
        return true;
    return solver->data_square == 0 || solver->kind->has_converged(solver);
}

static enum solver_ending ending_of(const struct solver *solver) {
    const struct solver_settings *settings = &solver->settings;
    const int iterations = solver->progress.iterations;
    if (settings->iterations > 0)
        return iterations < settings->iterations ? SOLVER_RUNNING : SOLVER_COUNTED;
    if (iterations < settings->least_iterations)
        return SOLVER_RUNNING;
    if (solver_has_converged(solver))
        return SOLVER_CONVERGED;
    return iterations < solver->kind->most_iterations ? SOLVER_RUNNING : SOLVER_AT_LIMIT;
}

status solver_step(struct solver *solver) {
    struct solver_progress *progress = &solver->progress;
    assert(progress->ending == SOLVER_RUNNING && progress->iterations < SOLVER_MOST_ITERATIONS);
    struct solver_step step = {0};
    const status result = solver->kind->step(solver, &step);
    if (result)
        return result;
    const double residual = root_of_ratio(step.misfit_square, solver->data_square);
    progress->residuals[progress->iterations++] = (float)residual;
    const double voxels = (double)box_size(solver->problem->model.domain->box);
    progress->mean_square = step.value_square / voxels;
    progress->change = root_of_ratio(step.change_square / voxels,
                                     fmax(progress->mean_square, solver->scales.mean_square));
    if (!isfinite(step.misfit_square + step.change_square + step.value_square))
        return fail_run("%s met a value that is not finite in iteration %d", solver->kind->name,
                        progress->iterations);
    const bool is_early = progress->iterations <= EARLY_ITERATIONS;
    if (residual > (is_early ? most_early_residual : most_late_residual))
        return fail_run("%s diverged: in iteration %d its residual is %.3g times the data",
                        solver->kind->name, progress->iterations, residual);
    progress->ending = ending_of(solver);
    return STATUS_OK;
}

status solver_finish(struct solver *solver) {
    return solver->kind->finish ? solver->kind->finish(solver) : STATUS_OK;
}

bool solver_has_fitted(const struct solver *solver) {
    const struct solver_progress *progress = &solver->progress;
    if (progress->iterations < 6)
        return false;
    const double residual = progress->residuals[progress->iterations - 1];
    const double halfway = progress->residuals[progress->iterations / 2 - 1];
    const double of_noise = sqrt(solver->noise_square / solver->data_square);
    const double tolerance = 1 + solver->settings.leniency;
    const double last = progress->residuals[progress->iterations - 2];
    const bool has_slowed = residual >= (1 - tolerance * steep_gain) * last;
    return (has_slowed && residual <= tolerance * fitted_noise_share * of_noise) ||
           residual >= (1 - tolerance * least_gain) * halfway;
}
