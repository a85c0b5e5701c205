/* What a rank's solvers tell: their progress while they work, and their totals afterwards. One
 * thread at a time solves, and it need not be the main one. */
#ifndef TOMO_ITERATIVE_SOLVER_ACCOUNT_H
#define TOMO_ITERATIVE_SOLVER_ACCOUNT_H

#include "core/observer.h"
#include "solve/solver.h"

/* Of all parts of the volume that are entered. Sums and greatest values hold across ranks too. */
struct solver_totals {
    /* Sums. A part that has ended keeps its last misfit through the later iterations. */
    double misfit_squares[SOLVER_MOST_ITERATIONS];
    double data_square, seconds_per_iteration;
    /* The greatest values. */
    double iterations, noise, weight;
    double unconverged; /* 1 if a part had not converged when it ended */
};

/* As in struct solver_plan. */
struct solver_pilot {
    struct solver_scales scales;
    int iterations;
};

struct solver_account {
    const struct solver_kind *kind;
    struct observer *observer;
    struct solver_pilot pilot;
    struct solver_totals totals;
    /* The iteration that is not told yet, or 0; and its residual. */
    _Atomic int iteration;
    _Atomic float residual;
    double started, told;
};

/* NULL without memory. Release it with free. */
struct solver_account *solver_account_create(const struct solver_kind *kind,
                                             struct observer *observer);
/* Forgets all that was entered and found. */
void solver_account_restart(struct solver_account *account);
/* After each iteration. */
void solver_account_note(struct solver_account *account, const struct solver *solver);
/* On the main thread, at any time. Says the last iteration that was noted, but seldom. */
void solver_account_tell(struct solver_account *account);
/* Adds a solver that has ended, and whose iterations took `seconds`. Of one that is spread over
 * ranks, only one rank enters it. */
void solver_account_enter(struct solver_account *account, const struct solver *solver,
                          double seconds);

#endif
