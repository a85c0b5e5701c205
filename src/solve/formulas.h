/* What solvers do to vectors: formulas that a back end runs for each element of a piece of a space.
 * Each may give two numbers, which are added up over the elements. */
#ifndef SOLVE_FORMULAS_H
#define SOLVE_FORMULAS_H

#include "core/device.h"
#include "solve/measure_formulas.h"
#include "solve/plain_formulas.h"
#include "solve/tv_formulas.h"

/* Each name has a struct <name>_formula, and the function <name>_at. */
// clang-format off
#define EACH_FORMULA(DO) \
    DO(fill) DO(scatter) DO(dot) DO(mix) DO(misfit) \
    DO(cap_weights) DO(weigh_data) DO(count_smooth) DO(roughness) \
    DO(invert_sums) DO(sirt_rays) DO(sirt_voxels) DO(weighted_square) DO(cgls_residual) \
    DO(tv_voxels) DO(tv_slopes) DO(tv_rays)
// clang-format on

struct totals {
    double first, second;
};

/* Runs a formula, whose arrays are the device's, dense, and hold that piece. It waits, and adds to
 * the totals. */
typedef status formula_runner(struct device *device, const void *formula, struct space_piece piece,
                              struct totals *totals);

#define FORMULA_METHOD(name) formula_runner *(name);

struct formulas {
    EACH_FORMULA(FORMULA_METHOD)
};

#endif
