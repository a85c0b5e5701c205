/* Brings the particles' own tables into the form that RELION reads, with optics groups. */
#ifndef RUN_PARTICLES_STAR_TABLE_H
#define RUN_PARTICLES_STAR_TABLE_H

#include "io/particles/particle_file.h"
#include "run/options/settings.h"

/* These give false, with the status message set, when a column cannot be added. */

/* Sets the pixel size, the box and the mark of flipped phases. */
bool star_table_set_optics(struct particle_file *file, const struct particle_settings *settings);
/* Adds origins in Å to a table that has optics groups, but its origins only in pixels. */
bool star_table_origins_in_angstroms(struct particle_file *file);

#endif
