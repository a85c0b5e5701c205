/* Brings the particles' own tables into the form that RELION reads, for `align` and `convert`. */
#ifndef RUN_PARTICLES_STAR_TABLE_H
#define RUN_PARTICLES_STAR_TABLE_H

#include "io/particles/particle_file.h"
#include "particles/found_pose.h"
#include "run/options/settings.h"

/* These give false, with the status message set, when a column cannot be added. */

/* Sets the pixel size, the box and the mark of flipped phases. */
bool star_table_set_optics(struct particle_file *file, const struct particle_settings *settings);
/* Adds origins in Å to a table that has optics groups, but its origins only in pixels. */
bool star_table_origins_in_angstroms(struct particle_file *file);
/* With a map the halves are written too, and else the classes. */
bool star_table_set_poses(struct particle_file *file, const struct found_pose *poses, bool has_map);
/* Copies the images' names before they are replaced: they tie a particle to the rest of its
 * project. */
bool star_table_keep_original_names(struct table *table);
/* Makes the images' names lead to them from `star_path`: to `new_stack`, or with NULL to the stacks
 * that they are in. */
bool star_table_set_names(struct particle_file *file, const char *star_path, const char *new_stack);
/* Makes them lead from the working folder to the stacks that they are in, in a form that RELION
 * takes for a stack's name. */
bool star_table_point_at_stacks(struct particle_file *file);

#endif
