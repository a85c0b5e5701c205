#include "tomo/iterative/solver_account.h"

#include "core/clock.h"
#include "core/memory.h"

#include <stdatomic.h>

struct solver_account *solver_account_create(const struct solver_kind *kind,
                                             struct observer *observer) {
    struct solver_account *account = memory_zeroed(1, sizeof *account);
    if (!account)
        return NULL;
    account->kind = kind;
    account->observer = observer;
    account->started = clock_seconds();
    return account;
}

void solver_account_restart(struct solver_account *account) {
    *account = (struct solver_account){
        .kind = account->kind, .observer = account->observer, .started = clock_seconds()};
}

void solver_account_note(struct solver_account *account, const struct solver *solver) {
    const struct solver_progress *progress = &solver->progress;
    account->residual = progress->residuals[progress->iterations - 1];
    account->iteration = progress->iterations;
}

/* The first line comes at once. The pauses then grow, so that a long run's log stays short. */
void solver_account_tell(struct solver_account *account) {
    const double now = clock_seconds();
    if (account->told > 0 && now - account->told < 1 + (now - account->started) / 20)
        return;
    const int iteration = atomic_exchange(&account->iteration, 0);
    if (iteration == 0)
        return;
    account->told = now;
    log_info(account->observer, "%s: iteration %d, residual %.4g", account->kind->name, iteration,
             (double)account->residual);
}

void solver_account_enter(struct solver_account *account, const struct solver *solver,
                          double seconds) {
    const struct solver_progress *progress = &solver->progress;
    struct solver_totals *totals = &account->totals;
    assert(progress->iterations > 0);
    for (int i = 0; i < SOLVER_MOST_ITERATIONS; i++) {
        const double residual = progress->residuals[smaller(i, progress->iterations - 1)];
        totals->misfit_squares[i] += residual * residual * solver->data_square;
    }
    totals->data_square += solver->data_square;
    totals->seconds_per_iteration += seconds / progress->iterations;
    totals->iterations = fmax(totals->iterations, progress->iterations);
    totals->noise = fmax(totals->noise, solver->scales.noise);
    if (solver->kind->weight)
        totals->weight = fmax(totals->weight, solver->kind->weight(solver));
    if (!solver_has_converged(solver))
        totals->unconverged = 1;
}
