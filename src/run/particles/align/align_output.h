/* The files of an alignment: the table, and the averages or maps beside it. No call is collective.
 */
#ifndef RUN_PARTICLES_ALIGN_OUTPUT_H
#define RUN_PARTICLES_ALIGN_OUTPUT_H

#include "run/engine/job.h"
#include "run/particles/align/align_input.h"
#include "run/particles/align/alignment.h"

struct align_outputs {
    struct file_set files; /* the table; then the class averages, and the new stack, if any */
    struct file_set map_files;
    bool writes_stack; /* the images have no MRC stack that the table could name */
    char *preview_path;
};

/* Names the outputs, and takes them on rank 0. Zero them first, and release them even after
 * failure. */
status align_outputs_take(struct job *job, struct particle_file *particles,
                          const struct align_target *target, struct align_outputs *outputs);
/* On rank 0. Changes the particles' tables, and writes and publishes everything. */
status align_outputs_write(const struct job *job, struct particle_file *particles,
                           const struct align_target *target, const struct alignment *found,
                           struct align_outputs *outputs);
void align_outputs_release(struct align_outputs *outputs);

#endif
