/* Picks some rows of a table of particles. */
#ifndef IO_PARTICLES_PARTICLE_SELECT_H
#define IO_PARTICLES_PARTICLE_SELECT_H

#include "io/particles/particle_file.h"

/* Keeps the rows in which each named column has one of its values, and the optics groups that they
 * use. `wishes` is as "rlnClassNumber=1,3,rlnRandomSubset=2". Call it before the images are found.
 */
status particle_select(struct observer *observer, const char *wishes, struct particle_file *file);

/* Warns if the rows are of more than one class. */
void particle_warn_of_classes(struct observer *observer, const struct particle_file *file);

#endif
