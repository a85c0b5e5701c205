/* Turns references into the projections of the global search, on the host. */
#ifndef PARTICLES_ALIGN_TEMPLATES_H
#define PARTICLES_ALIGN_TEMPLATES_H

#include "particles/align/work.h"

/* Gives each of the images, [reference][y][x], a mean of 0 and a variance of 1 within the rings. A
 * blank one becomes 0. */
void templates_normalise(const struct align_shape *shape, float *images, int threads);

/* The coarsest grid that sees most of what tells the normalised references' poses apart. */
status templates_choose_grid(const struct align_shape *shape, const float *images, int threads,
                             struct coarse_grid *grid);

/* Fills one for each of the grid's samples. */
void templates_list_frequencies(const struct coarse_grid *grid, struct frequency *frequencies);

/* The host's memory that the calls above and below need. */
int64_t templates_bytes(const struct align_shape *shape, int threads);

/* Fills the device's `projections`, [view][angle][sample], with the transforms of what lies within
 * the rings. Each has the norm 1. */
status templates_make(struct device *device, const struct align_shape *shape,
                      const struct coarse_grid *grid, const float *images,
                      struct complex32 *projections);

#endif
