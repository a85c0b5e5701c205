/* The FSC within a mask, and the sharpened map. */
#ifndef RUN_PARTICLES_POST_PROCESSING_H
#define RUN_PARTICLES_POST_PROCESSING_H

#include "run/particles/map_resolution.h"
#include "run/particles/post_request.h"

/* On rank 0, once the map is made and a mask's file is in `result`. Where the halves have no
 * resolution it makes nothing, and warns of that. */
status post_process(const struct job *job, const struct post_request *request,
                    const struct particle_set *set, const struct symmetry *symmetry,
                    struct map_result *result);
/* Names the files of an earlier run, beside the map at `output`, that this one does not replace. */
void post_warn_of_stale_files(const struct job *job, const struct post_request *request,
                              const char *output, const char *preview_path);

#endif
