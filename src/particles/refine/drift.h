/* Keeps a map where its start was. While many poses are wrong, nothing else holds it there. */
#ifndef PARTICLES_REFINE_DRIFT_H
#define PARTICLES_REFINE_DRIFT_H

#include "particles/symmetry.h"

enum { SKETCH_BOX = 10 };

/* A map with only its first four shells. */
struct sketch {
    float values[SKETCH_BOX * SKETCH_BOX * SKETCH_BOX];
};

status sketch_of_map(const float *map, int box, int threads, struct sketch *sketch);

/* A small drift in widths of the map, so that map(r + drift) is most like start(r) or its negative.
 * It leaves the symmetry's axes where they are. */
void sketch_drift(const struct sketch *map, const struct sketch *start,
                  const struct symmetry *symmetry, float drift[3]);

#endif
