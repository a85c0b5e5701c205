/* From the Zernike terms and the beam tilt in the tables to the optics groups' aberrations. */
#ifndef RUN_PARTICLES_INPUT_ABERRATION_COLUMNS_H
#define RUN_PARTICLES_INPUT_ABERRATION_COLUMNS_H

#include "run/particles/input/fields.h"

/* Sets the groups' `odd` and `even`. `first_rows` has a row of each group. */
void aberration_columns_read(struct reading *reading, const int64_t *first_rows);

#endif
