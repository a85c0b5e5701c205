/* What a job asks of a solver, and where the solver tells how it fares. */
#ifndef TOMO_ITERATIVE_SOLVER_PLAN_H
#define TOMO_ITERATIVE_SOLVER_PLAN_H

#include "solve/solver.h"
#include "tomo/geometry/geometry.h"

struct solver_plan {
    const struct solver_kind *kind; /* NULL for an analytic method */
    struct solver_settings settings;
    bool covered_edges[2];          /* the sample reaches beyond the first column; the last one */
    double sample_fields;           /* as `fields` in struct thickness */
    struct guessed_columns guessed; /* added to the detector, to continue the sample */
    struct solver_account *account;
    /* Parts of a volume that are solved apart must be solved alike. So a few slices, the *pilot*,
     * are solved first, and leave their scales and their iterations in the account. */
    bool has_pilot, is_pilot;
};

/* Than the field. Where the halves of a turn are joined, that ends at the edge far from the axis.
 */
static inline bool solver_sample_is_wider(const struct solver_plan *plan,
                                          const struct geometry *geometry, bool joins_halves) {
    if (joins_halves && !geometry->free_views)
        return plan->covered_edges[2 * geometry->orbit.center < (double)geometry->columns - 1];
    return plan->covered_edges[0] || plan->covered_edges[1];
}

#endif
