#include "run/tomo/solver_report.h"

#include "core/text.h"

double solver_totals_residual(const struct solver_totals *totals, int index) {
    return totals->data_square > 0 ? sqrt(totals->misfit_squares[index] / totals->data_square) : 0;
}

static void total_over_ranks(const struct ranks *ranks, struct solver_totals *totals) {
    double *const greatest[] = {&totals->iterations, &totals->noise, &totals->weight,
                                &totals->unconverged};
    for (size_t i = 0; i < COUNT_OF(greatest); i++)
        ranks_reduce(ranks, greatest[i], 1, SAMPLE_FLOAT64, REDUCE_MAX);
    ranks_reduce(ranks, &totals->data_square, 1, SAMPLE_FLOAT64, REDUCE_SUM);
    ranks_reduce(ranks, &totals->seconds_per_iteration, 1, SAMPLE_FLOAT64, REDUCE_SUM);
    ranks_reduce(ranks, totals->misfit_squares, SOLVER_MOST_ITERATIONS, SAMPLE_FLOAT64, REDUCE_SUM);
}

void solver_report_close(const struct ranks *ranks, struct solver_settings settings,
                         struct solver_account *account) {
    struct solver_totals *totals = &account->totals;
    total_over_ranks(ranks, totals);
    const int iterations = (int)totals->iterations;
    if (iterations == 0)
        return;
    const char *name = account->kind->name;
    const struct phrase counted = text_counted(iterations, "iteration");
    const double residual = solver_totals_residual(totals, iterations - 1);
    if (totals->unconverged == 0)
        log_info(account->observer, "%s converged: %s, residual %.4g", name, counted.text,
                 residual);
    else if (settings.iterations > 0)
        log_warning(account->observer,
                    "%s stopped at the limit of --iterations %d, and has not converged; its "
                    "residual is %.4g. Without --iterations it goes on until it has",
                    name, iterations, residual);
    else
        log_warning(account->observer,
                    "%s stopped at its limit of %s, and has not converged; its residual is %.4g. "
                    "--iterations gives it more",
                    name, counted.text, residual);
}
