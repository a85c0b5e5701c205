/* Maps that other programs wrote. No call is collective. */
#ifndef IO_PARTICLES_MAP_INPUT_H
#define IO_PARTICLES_MAP_INPUT_H

#include "core/data/particle.h"
#include "core/status.h"

/* Refuses a box or a pixel size, in Å or 0 where unknown, that is not the particles'. */
status map_input_check_size(const char *path, int box, double pixel_size,
                            const struct particle_set *set);

/* An MRC map may be stored along any order of its axes, and half of the orders change its hand.
 * This may free `*map` and allocate another. */
status map_input_order_axes(const int axes[3], int64_t box, float **map);

/* An MRC map on the particles' grid, newly allocated. Free it even after failure. */
status map_input_read(const char *path, const struct particle_set *set, float **map);

#endif
