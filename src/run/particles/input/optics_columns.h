/* From the tables' columns to the set's optics groups. Rows are in one group if they have the same
 * row of the optics table, and agree in whatever optics they state themselves. */
#ifndef RUN_PARTICLES_INPUT_OPTICS_COLUMNS_H
#define RUN_PARTICLES_INPUT_OPTICS_COLUMNS_H

#include "run/particles/input/fields.h"

/* Finds the images, and sets the groups with their sizes, each particle's group, and the map's box
 * and pixel size. With `corrects` it also reads the magnification, the aberrations and the MTF. */
void optics_read(struct reading *reading, bool corrects);

/* Multiplies the pixel sizes in both tables; false when out of memory. */
bool optics_scale_pixel_sizes(struct particle_file *file, double factor);

#endif
