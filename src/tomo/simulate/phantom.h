/* Simulated scans of bodies whose line integrals are known exactly. */
#ifndef TOMO_SIMULATE_PHANTOM_H
#define TOMO_SIMULATE_PHANTOM_H

#include "tomo/simulate/bodies.h"

enum { PHANTOM_WORK_ROWS = 4 };

struct phantom {
    struct scan scan;
    struct geometry geometry; /* of that scan, unbinned */
    double photons;           /* counts of the open beam, above the dark */
    bool noisy, has_zingers;
    float stripes; /* the standard deviation of the error in the gain of a tenth of the pixels */
    float fringes; /* π·λ·z·δ/β/(4π²), in pixels squared */
    uint32_t seed;
    struct bodies bodies;
};

/* One detector row of one frame, in the scan's type. `work` has room for PHANTOM_WORK_ROWS. The
 * result depends only on the arguments, so any rank or thread may make any row. */
void phantom_row(const struct phantom *phantom, enum frame_role role, int64_t frame, int64_t row,
                 float *work, void *output);

#endif
