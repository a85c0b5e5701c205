/* The detectors' modulation transfer functions, from the files that rlnMtfFileName names.
 *
 * As in RELION, each group's images are brought to the mean of the groups' curves. That mean stays
 * in the map until it is sharpened. */
#ifndef RUN_PARTICLES_INPUT_DETECTOR_MTF_H
#define RUN_PARTICLES_INPUT_DETECTOR_MTF_H

#include "run/particles/input/fields.h"

/* Sets the groups' `mtf_gains` and the set's `mtf`, or warns why it cannot. `first_rows` has a row
 * of each group. */
void detector_mtf_read(struct reading *reading, const int64_t *first_rows);

#endif
