/* What the ranks' solvers have found, in messages and in the report. */
#ifndef RUN_TOMO_SOLVER_REPORT_H
#define RUN_TOMO_SOLVER_REPORT_H

#include "mpi/ranks.h"
#include "tomo/iterative/solver_account.h"

/* Collective, once all is solved. Gives each rank the totals of all, says how the solver ended, and
 * warns if that was before it had converged. */
void solver_report_close(const struct ranks *ranks, struct solver_settings settings,
                         struct solver_account *account);
/* After the iteration of that index, as a share of the data. */
double solver_totals_residual(const struct solver_totals *totals, int index);

#endif
