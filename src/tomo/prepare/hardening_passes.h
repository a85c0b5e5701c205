/* Beam hardening: a beam of many energies grows harder on its way, so thick parts attenuate too
 * little. A polynomial makes the attenuation proportional to the thickness again. */
#ifndef TOMO_PREPARE_HARDENING_PASSES_H
#define TOMO_PREPARE_HARDENING_PASSES_H

#include "tomo/grid.h"

/* p + square·p² + cube·p³ */
struct hardening {
    float square, cube;
};

FORMULA bool hardening_is_on(struct hardening curve) {
    return curve.square != 0 || curve.cube != 0;
}

FORMULA float hardening_corrected(struct hardening curve, float p) {
    return p + p * p * (curve.square + p * curve.cube);
}

/* The least attenuation above 0 at which the slope is 0; infinite if it always rises. */
static inline double hardening_turning_point(struct hardening curve) {
    const double discriminant = (double)curve.square * curve.square - 3.0 * curve.cube;
    if (discriminant < 0 || sqrt(discriminant) <= curve.square)
        return INFINITY;
    return 1 / (sqrt(discriminant) - curve.square);
}

struct linearise_pass {
    struct hardening curve;
    struct grid grid;
    float *values;
};

FORMULA int linearise_at(const struct linearise_pass *pass, int x, int y, int z) {
    float *value = &pass->values[grid_place(pass->grid, x, y, z)];
    *value = hardening_corrected(pass->curve, *value);
    return COUNT_NOTHING;
}

#endif
