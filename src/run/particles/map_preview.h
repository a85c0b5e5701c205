/* The picture of a map: three central sections, the FSC and the views, and below them the sharpened
 * map and the mask. */
#ifndef RUN_PARTICLES_MAP_PREVIEW_H
#define RUN_PARTICLES_MAP_PREVIEW_H

#include "io/particles/map_output.h"
#include "particles/symmetry.h"

/* In Å. A round has 0 if it found nothing beyond the start. */
struct resolution_history {
    double start;
    int rounds;
    const double *resolutions;
};

/* A refinement's history is drawn below the views. It may be NULL. */
status map_preview_save(const struct map_result *result, const struct particle_set *set,
                        const struct symmetry *symmetry, const struct resolution_history *history,
                        const char *path);

#endif
