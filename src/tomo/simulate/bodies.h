/* Ellipsoids and Gaussians, and their exact line integrals in any geometry. */
#ifndef TOMO_SIMULATE_BODIES_H
#define TOMO_SIMULATE_BODIES_H

#include "tomo/geometry/geometry.h"

enum phantom_object { OBJECT_ELLIPSOIDS, OBJECT_BLOBS, OBJECT_DISC };
enum { MOST_BODIES = 16 };

/* All doubles, so that a list of bodies is also a table. Lengths are in pixels at the origin, and
 * along the axis in rows; z = 0 is at the central row. */
struct body {
    double gaussian; /* 1: value·exp(−q/2); 0: value where q < 1, the scaled distance squared */
    double value;    /* attenuation per pixel */
    double x, y, row;
    double a, b, c; /* semi-axes or σ: along the turned x, the turned y, and the rows */
    double turn;    /* degrees from x towards y */
};

struct bodies {
    struct body list[MOST_BODIES];
    int count;
};

extern const char body_fields[];

/* Sized to stay within the columns in every view. They are long for a helix, and flat for
 * laminography. */
struct bodies bodies_place(const struct geometry *geometry, enum phantom_object object);

/* Adds their integrals along the rays to one detector row, which may lie beyond the detector. */
void bodies_add_integrals(const struct bodies *bodies, const struct geometry *geometry,
                          int64_t index, int64_t row, float *integrals);

#endif
