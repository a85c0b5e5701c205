/* Numbers the filaments and the optics groups of a cryoSPARC table, as RELION does. */
#ifndef IO_PARTICLES_CRYOSPARC_GROUPS_H
#define IO_PARTICLES_CRYOSPARC_GROUPS_H

#include "core/table.h"
#include "io/particles/cryosparc_fields.h"

/* Adds those numbers to the table, and fills `optics`, which may be NULL. False, with the status
 * message set, on failure. */
bool cs_groups_add(const struct cs_fields *fields, struct table *table, struct table *optics);
/* True for a field that becomes a column of the optics groups. */
bool cs_groups_take(const char *field);

#endif
