/* From the tables' columns to each particle's CTF. */
#ifndef RUN_PARTICLES_INPUT_CTF_COLUMNS_H
#define RUN_PARTICLES_INPUT_CTF_COLUMNS_H

#include "run/particles/input/fields.h"

/* Warns of values that no microscope has. The map's box and pixel size must be set. */
void ctf_columns_read(struct reading *reading);

#endif
