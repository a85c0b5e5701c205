/* cryoSPARC's table of particles, a .cs file, as RELION's tables. */
#ifndef IO_PARTICLES_CRYOSPARC_H
#define IO_PARTICLES_CRYOSPARC_H

#include "core/observer.h"
#include "core/table.h"

/* Adds the table "particles" and, if there is a CTF, "optics". A field that gives none of RELION's
 * columns is kept, with dots for its slashes. `passthrough` may be NULL. */
status cryosparc_read(struct observer *observer, const char *path, const char *passthrough,
                      struct tables *tables);

#endif
