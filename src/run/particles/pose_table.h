/* Writes the particles' table with the poses that were found. No call is collective. */
#ifndef RUN_PARTICLES_POSE_TABLE_H
#define RUN_PARTICLES_POSE_TABLE_H

#include "io/file/claim.h"
#include "io/particles/particle_file.h"
#include "particles/found_pose.h"
#include "run/options/settings.h"

/* True if the table names MRC stacks that hold the images. An HDF5 file's may be gone, or be others
 * of the same name, or the file's own images may have been changed since. */
bool pose_table_has_stacks(struct observer *observer, struct particle_file *file);

/* Removes what an earlier refinement or classification found, which new poses would belie. */
void pose_table_forget_results(struct table *table, bool has_map);

/* Changes the particles' tables, and fills the partial file of `star`. With a `stack`, the images
 * are copied to that. */
status pose_table_write(const struct particle_settings *settings, struct particle_file *particles,
                        const struct found_pose *poses, bool has_map, const struct claim *star,
                        const struct claim *stack);

#endif
