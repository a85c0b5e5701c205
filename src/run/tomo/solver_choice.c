#include "run/tomo/solver_choice.h"

static const struct solver_kind *const kinds[] = {
    [ALGORITHM_CGLS] = &cgls_solver, [ALGORITHM_SIRT] = &sirt_solver, [ALGORITHM_TV] = &tv_solver};

status solver_choose(const struct reconstruction_settings *asked, struct solver_plan *plan) {
    const struct solver_kind *kind = kinds[asked->algorithm];
    if (asked->given.smoothing && !(kind && kind->weight))
        return fail_input("--smoothing applies only with --algorithm tv");
    if (asked->given.iterations && !kind)
        return fail_input("--iterations applies only with --algorithm cgls, sirt or tv");
    if (asked->given.positive && !kind)
        return fail_input("--%spositive applies only with --algorithm cgls, sirt or tv",
                          asked->positive ? "" : "no-");
    if (!kind)
        return STATUS_OK;
    plan->kind = kind;
    plan->settings = (struct solver_settings){
        .iterations = (int)asked->iterations,
        .smoothing = asked->given.smoothing ? asked->smoothing : 1,
        .positive = asked->given.positive ? asked->positive : kind->is_positive};
    return STATUS_OK;
}
