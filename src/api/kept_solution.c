#include "api/kept_solution.h"

#include "core/clock.h"
#include "run/coupled/spread_problem.h"
#include "tomo/iterative/solver_account.h"

static status iterate(const struct solver_plan *plan, struct solver *solver) {
    const double began = clock_seconds();
    status result = solver_take_data(solver, NULL);
    if (!result)
        result = solver_start(solver);
    while (!result && solver->progress.ending == SOLVER_RUNNING) {
        result = stop_is_requested(plan->account->observer) ? stop_now() : solver_step(solver);
        if (!result) {
            solver_account_note(plan->account, solver);
            solver_account_tell(plan->account);
        }
    }
    if (!result)
        result = solver_finish(solver);
    if (!result)
        solver_account_enter(plan->account, solver, clock_seconds() - began);
    return result;
}

static status read_bytes(const void *self, int64_t number, struct range bytes, void *data) {
    const struct kept_solution *solution = self;
    assert(number == 0);
    memcpy(data, (const char *)solution->voxels.array.data + bytes.start,
           (size_t)range_length(bytes));
    return STATUS_OK;
}

static struct need need_of(const struct kept_solution *solution) {
    return (struct need){.host = array_bytes(solution->voxels.array)};
}

status kept_solution_find(struct tomo_slices *slices, struct kept_solution *solution) {
    const struct solver_plan *plan = &slices->recipe->solver;
    struct spread_problem problem = {0};
    struct solver solver = {0};
    slices->solutions = (struct solution_source){.self = solution, .read = read_bytes};
    status result =
        float_store_create(NULL, HOME_HOST, NULL, slices->recipe->solved.wanted, &solution->voxels);
    if (!result) {
        solution->budget = &slices->sink->job->budget;
        budget_take(solution->budget, need_of(solution));
        result = spread_problem_open(slices, 0, &problem);
    }
    problem.model.may_stop = true;
    if (!result)
        result = solver_create(plan->kind, &problem.model.problem, plan->settings, &solver);
    if (!result)
        result = iterate(plan, &solver);
    /* The domain has grown around the wanted voxels, so they have other numbers in it. */
    struct array wanted = solution->voxels.array;
    wanted.box = problem.domain.wanted;
    assert(result || array_bytes(wanted) == array_bytes(solution->voxels.array));
    if (!result)
        result = spread_read(&problem.voxels, solver.voxels[0], wanted);
    solver_destroy(&solver);
    spread_problem_close(&problem);
    return result;
}

void kept_solution_free(struct kept_solution *solution) {
    if (solution->budget)
        budget_give_back(solution->budget, need_of(solution));
    float_store_destroy(NULL, &solution->voxels);
}
