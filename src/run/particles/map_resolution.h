/* Reads the resolution off the half maps' FSC, unless the data cannot support one. No call is
 * collective. */
#ifndef RUN_PARTICLES_MAP_RESOLUTION_H
#define RUN_PARTICLES_MAP_RESOLUTION_H

#include "io/particles/map_output.h"
#include "particles/symmetry.h"
#include "run/engine/job.h"

/* Fills in the unmasked FSC, the coverage, and the resolution or why there is none. */
status map_find_resolution(const struct job *job, const struct particle_set *set,
                           const struct symmetry *symmetry, struct map_result *result);

/* The resolution at a radius, unless the views cover too little of that shell. */
struct resolution map_resolution_at(const struct particle_set *set, const struct symmetry *symmetry,
                                    double radius, int threads);

struct resolution_text {
    char text[320];
};

/* "resolution 3.20 Å at FSC 0.143", or why there is none. `noun` takes the first word's place. */
struct resolution_text map_resolution_text(const char *noun, const struct resolution *resolution);

#endif
