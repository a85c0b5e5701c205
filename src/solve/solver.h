/* Iterative solvers. One is created for a problem's spaces, and measures the data. It is then
 * started, stepped until it has ended, and finished. It may be started again on other data. */
#ifndef SOLVE_SOLVER_H
#define SOLVE_SOLVER_H

#include "solve/problem.h"

enum { SOLVER_MOST_ITERATIONS = 10000, SOLVER_MOST_FIELDS = 5 };

struct solver_settings {
    int iterations; /* exactly so many; with 0, until it has converged or reaches its kind's limit
                     */
    int least_iterations; /* before it may count as converged */
    double leniency;  /* it counts as converged within 1 + this many times its kind's tolerance */
    double smoothing; /* a factor on the weight that the noise suggests */
    bool positive;
};

/* What the data say about how to solve them. Parts of a volume that are solved apart share these.
 */
struct solver_scales {
    double weight_cap;    /* no ray weighs more than a typical one through the sample */
    double noise;         /* of such a ray */
    double voxel_noise;   /* what it gives in Aᵀ·w·b */
    double typical_value; /* of a voxel */
    double balanced_norm; /* of AᵀRA */
    /* The mean of x² where a solution is known, or 0. In an empty part, changes count against it.
     */
    double mean_square;
};

enum solver_ending { SOLVER_RUNNING, SOLVER_CONVERGED, SOLVER_COUNTED, SOLVER_AT_LIMIT };

/* Plain numbers. With the fields that its kind keeps, they are all that a solver needs to go on. */
struct solver_progress {
    int iterations;
    enum solver_ending ending;
    double change;                           /* of x in the last iteration, relative to x */
    double mean_square;                      /* of x, where the kind measures its change */
    double carried;                          /* from one iteration to the next, by the kind */
    float residuals[SOLVER_MOST_ITERATIONS]; /* ‖A·x − b‖/‖b‖, weighted, in each iteration */
};

struct solver {
    const struct solver_kind *kind;
    const struct problem *problem;
    struct solver_settings settings;
    struct solver_scales scales;
    struct field *voxels[SOLVER_MOST_FIELDS]; /* the first is x */
    struct field *rays[SOLVER_MOST_FIELDS];
    double data_square, noise_square; /* Σ w·b², and what of it is not worth fitting */
    struct solver_progress progress;
};

/* How a solver ties frames of x together that the model leaves apart. */
enum coupling {
    COUPLING_NONE,
    COUPLING_NEIGHBOURS, /* it fades within some frames */
    COUPLING_ALL         /* through the lengths of its steps */
};

/* What an iteration found: Σ w·(A·x − b)², and the squares of x's change and of x. */
struct solver_step {
    double misfit_square, change_square, value_square;
};

struct solver_kind {
    const char *name;
    /* How many fields it has. The first `kept` of each carry over from one iteration to the next.
     */
    int voxel_fields, kept_voxel_fields;
    int ray_fields, kept_ray_fields;
    enum coupling coupling;
    bool is_positive; /* by default */
    int most_iterations;

    /* Of its penalty, once it has taken data; NULL for a kind that does not smooth. */
    double (*weight)(const struct solver *solver);
    /* Measures what it needs beyond the noise; may be NULL. It may use any field. */
    status (*measure)(struct solver *solver);
    /* Sets up what is not kept; may be NULL. It may use any field. */
    status (*prepare)(struct solver *solver);
    /* Sets the kept fields, which are 0 on entry; may be NULL. */
    status (*start)(struct solver *solver);
    status (*step)(struct solver *solver, struct solver_step *step);
    bool (*has_converged)(const struct solver *solver);
    /* Leaves the result in x; may be NULL. */
    status (*finish)(struct solver *solver);
};

extern const struct solver_kind tv_solver, cgls_solver, sirt_solver;

/* The problem must outlive it. Destroy it even after failure. */
status solver_create(const struct solver_kind *kind, const struct problem *problem,
                     struct solver_settings settings, struct solver *solver);
/* A zeroed one is ignored. */
void solver_destroy(struct solver *solver);

/* Takes the problem's data, once for each new set. With `scales` it uses those, and else measures
 * its own. */
status solver_take_data(struct solver *solver, const struct solver_scales *scales);
/* Begins afresh, with the settings as they now are. To go on from a checkpoint, overwrite the
 * progress and the kept fields afterwards. */
status solver_start(struct solver *solver);
/* One iteration, which may set the progress's ending. Fails if it diverges or meets a NaN. */
status solver_step(struct solver *solver);
/* Also of one whose iterations were counted. */
bool solver_has_converged(const struct solver *solver);
/* Leaves the result in the first of the voxels' fields. */
status solver_finish(struct solver *solver);

/* For the kinds. */

/* The least value of a voxel. */
static inline float solver_floor(const struct solver *solver) {
    return solver->settings.positive ? 0.0F : -INFINITY;
}

/* For those that nothing but stopping keeps from fitting the noise: true once they are about to, or
 * no longer gain. */
bool solver_has_fitted(const struct solver *solver);

#endif
