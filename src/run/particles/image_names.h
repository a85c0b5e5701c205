/* Makes a table's rlnImageName lead to its images, for a STAR file that is to be written. A
 * stack that RELION would not know by its ending, such as cryoSPARC's .mrc, gets the mark :mrcs. */
#ifndef RUN_PARTICLES_IMAGE_NAMES_H
#define RUN_PARTICLES_IMAGE_NAMES_H

#include "io/particles/particle_file.h"

/* These give false, with the status message set, when a column cannot be added. */

/* Copies the images' names before they are replaced: they tie a particle to the rest of its
 * project. */
bool image_names_keep_originals(struct table *table);
/* Makes the images' names lead to them from `star_path`: to `new_stack`, or with NULL to the stacks
 * that they are in. */
bool image_names_set(struct particle_file *file, const char *star_path, const char *new_stack);
/* Makes them lead from the working folder to the stacks that they are in. */
bool image_names_point_at_stacks(struct particle_file *file);

#endif
