/* The picture of a map: three central sections, the FSC and the views, and below them the sharpened
 * map and the mask. */
#ifndef RUN_PARTICLES_MAP_PREVIEW_H
#define RUN_PARTICLES_MAP_PREVIEW_H

#include "io/particles/map_output.h"
#include "particles/symmetry.h"

status map_preview_save(const struct map_result *result, const struct particle_set *set,
                        const struct symmetry *symmetry, const char *path);

/* In Å. A round has 0 if it found nothing beyond the start. */
struct resolution_history {
    double start;
    int rounds;
    const double *resolutions;
};

/* The same with a refinement's history, below the views. */
status map_preview_save_history(const struct map_result *result, const struct particle_set *set,
                                const struct symmetry *symmetry,
                                const struct resolution_history *history, const char *path);

#endif
