/* The files of a refinement: the table, the maps beside it and the preview. No call is collective.
 */
#ifndef RUN_REFINE_REFINE_OUTPUT_H
#define RUN_REFINE_REFINE_OUTPUT_H

#include "run/particles/post_request.h"
#include "run/refine/refinement.h"

struct refine_outputs {
    struct file_set
        files; /* the table, and a new stack if the images have none that it could name */
    struct file_set map_files;
    char *preview_path;
};

/* Names the outputs, and takes them on rank 0. Zero them first, and release them even after
 * failure. */
status refine_outputs_take(struct refinement *run, const struct particle_file *start,
                           const struct post_request *post, struct refine_outputs *outputs);
/* The best pose of each row. Newly allocated; NULL when out of memory. */
struct found_pose *refine_found_poses(const struct refinement *run);
/* On rank 0. Changes the particles' tables, and writes and publishes all but the preview. */
status refine_outputs_write(struct refinement *run, const struct found_pose *poses,
                            const struct map_result *maps, struct refine_outputs *outputs);
void refine_outputs_release(struct refine_outputs *outputs);

#endif
