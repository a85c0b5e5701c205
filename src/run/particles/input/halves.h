/* The two half sets, whose maps may agree only in their signal. Not collective. */
#ifndef RUN_PARTICLES_INPUT_HALVES_H
#define RUN_PARTICLES_INPUT_HALVES_H

#include "io/particles/particle_file.h"

/* Splits a set whose table has no halves, keeping together the rows that share pixels: those of one
 * image, and the segments of one filament. Sets `why_dependent` if the halves, whoever made them,
 * share enough pixels to raise the FSC. */
status halves_complete(struct observer *observer, uint32_t seed, struct particle_file *file);

#endif
