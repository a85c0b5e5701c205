/* Point groups, in RELION's orientations. */
#ifndef PARTICLES_SYMMETRY_H
#define PARTICLES_SYMMETRY_H

#include "core/status.h"
#include "particles/pose.h"

enum { SYMMETRY_MOST_FOLD = 180, SYMMETRY_MOST_ORDER = 2 * SYMMETRY_MOST_FOLD };

struct symmetry {
    int order;
    struct rotation rotations[SYMMETRY_MOST_ORDER]; /* the identity first */
};

/* Cn, Dn, T, O, I1 to I4, or I for I2; letter case aside. */
status symmetry_from_name(const char *name, struct symmetry *symmetry);

#endif
