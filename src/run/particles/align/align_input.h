/* What particles are aligned to: 2D references, a map, or their own class averages. No call is
 * collective. */
#ifndef RUN_PARTICLES_ALIGN_INPUT_H
#define RUN_PARTICLES_ALIGN_INPUT_H

#include "io/particles/particle_file.h"
#include "particles/align/search.h"
#include "particles/symmetry.h"
#include "run/options/settings.h"

struct align_target {
    struct particle_file file; /* the references, or the map's sections; not open for --classes */
    struct symmetry symmetry;
    struct search_space space;
    int rounds;
    int map_batch; /* images, for the maps that each round makes */
    /* The 2D references, and then the class averages; or the start map, until it has been searched.
     */
    float *images;
};

/* Checks the references or the map against the particles, and chooses what is searched, but for the
 * batches. Particles with no pixel size get the target's. Close it even after failure. */
status align_target_open(struct observer *observer, const struct settings *settings,
                         struct particle_set *set, struct align_target *target);
/* Reads `images`; with no file they are 0. */
status align_target_read(struct align_target *target);
void align_target_close(struct align_target *target);

#endif
