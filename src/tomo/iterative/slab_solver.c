#include "tomo/iterative/slab_solver.h"

#include "core/clock.h"
#include "tomo/iterative/solver_account.h"
#include "tomo/project/fourier_projector.h"

/* A slab goes on beyond the pilot's iterations only if it is far from converged, as it then no
 * longer matches its neighbours. */
static const double leniency_after_pilot = 2;

struct projector_setup slab_solver_setup(const struct geometry *geometry,
                                         const struct voxel_grid *grid, int64_t most_rows) {
    return (struct projector_setup){
        .geometry = *geometry,
        .grid = *grid,
        .most_voxels = box_of_size(most_rows, grid->rows, grid->columns),
        .most_projections = box_of_size(geometry->count, most_rows, geometry->columns)};
}

int64_t slab_solver_bytes(const struct solver_plan *plan, const struct device *device,
                          const struct projector_setup *setup) {
    return device_problem_bytes(&fourier_projector, device, setup, plan->kind);
}

status slab_solver_create(const struct solver_plan *plan, struct device *device,
                          const struct projector_setup *setup, struct slab_solver *slab) {
    slab->plan = *plan;
    const status result = device_problem_create(&fourier_projector, device, setup, &slab->problem);
    if (result)
        return result;
    slab->problem.problem.guessed = plan->guessed;
    return solver_create(plan->kind, &slab->problem.problem, plan->settings, &slab->solver);
}

static void pose(struct device_problem *problem, struct array data, struct array weights) {
    struct device_space *rays = &problem->rays;
    rays->space.box = data.box;
    problem->voxels.space.box.frames = data.box.rows;
    device_copy(rays->device, device_space_array(rays, problem->problem.data), data);
    device_copy(rays->device, device_space_array(rays, problem->problem.weights), weights);
}

static status start(struct solver *solver, const struct solver_plan *plan) {
    const struct solver_pilot *pilot = &plan->account->pilot;
    const bool follows = plan->has_pilot && !plan->is_pilot;
    if (follows) {
        solver->settings.least_iterations = pilot->iterations;
        solver->settings.leniency = leniency_after_pilot;
    }
    const status result = solver_take_data(solver, follows ? &pilot->scales : NULL);
    return result ? result : solver_start(solver);
}

static status iterate(struct solver *solver, struct solver_account *account) {
    while (solver->progress.ending == SOLVER_RUNNING) {
        const status result =
            stop_is_requested(account->observer) ? stop_now() : solver_step(solver);
        if (result)
            return result;
        solver_account_note(account, solver);
    }
    return STATUS_OK;
}

static struct solver_pilot pilot_of(const struct solver *solver) {
    struct solver_pilot pilot = {.scales = solver->scales,
                                 .iterations = solver->progress.iterations};
    pilot.scales.mean_square = solver->progress.mean_square;
    return pilot;
}

status slab_solver_solve(struct slab_solver *slab, struct array data, struct array weights,
                         struct array *slices) {
    struct solver *solver = &slab->solver;
    const struct solver_plan *plan = &slab->plan;
    pose(&slab->problem, data, weights);
    status result = start(solver, plan);
    const double started = clock_seconds();
    if (!result)
        result = iterate(solver, plan->account);
    if (result)
        return result;
    if (plan->is_pilot)
        plan->account->pilot = pilot_of(solver);
    else
        solver_account_enter(plan->account, solver, clock_seconds() - started);
    *slices = device_space_array(&slab->problem.voxels, solver->voxels[0]);
    return solver_finish(solver);
}

void slab_solver_destroy(struct slab_solver *slab) {
    solver_destroy(&slab->solver);
    slab->solver.problem = NULL;
    device_problem_destroy(&slab->problem);
}
