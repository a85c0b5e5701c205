/* What a round of alignment has found. Every rank has the poses; only rank 0 has the maps. */
#ifndef RUN_PARTICLES_ALIGNMENT_H
#define RUN_PARTICLES_ALIGNMENT_H

#include "io/particles/map_output.h"
#include "particles/align/search.h"
#include "run/particles/findings.h"

struct alignment {
    struct found_pose *poses; /* one for each particle */
    int64_t *members;         /* of each class, against 2D references */
    struct map_result maps;   /* against a map */
    double *resolutions;      /* on rank 0: of each round's map, in Å, or 0 */
    struct coarse_grid grid;  /* on rank 0 */
    double lowpass;           /* the radius up to which the start map had detail */
    struct findings findings;
    struct progress progress; /* of the searches, through all rounds */
    int64_t searched;         /* images, in all rounds */
    double search_seconds;    /* in the passes over the images, of all rounds */
};

#endif
