/* Tables of particles that are known, but not read. They are refused by name. */
#ifndef IO_PARTICLES_FOREIGN_TABLES_H
#define IO_PARTICLES_FOREIGN_TABLES_H

#include "core/table.h"

/* Fails for cisTEM's STAR files, and for RELION's tomograms and stacks of tilts. */
status foreign_star_check(const char *path, const struct tables *tables);
/* The error for the .par file of cisTEM and Frealign. */
status foreign_par_refuse(const char *path);

#endif
