/* Preparing what particles are compared with. */
#ifndef PARTICLES_REFERENCES_H
#define PARTICLES_REFERENCES_H

#include "core/numbers.h"
#include "particles/insertion.h"
#include "particles/map.h"
#include "particles/symmetry.h"

/* The root mean square of the set's CTFs at the radii 0 to box, kept away from 0; all 1 with no
 * CTF. */
void typical_ctf(const struct particle_set *set, float *typical);

/* Multiplies each image's transform by the typical CTF, gains[radius]; or, with `divide`, undoes
 * what the matched filter leaves in an average. */
status images_filter(float *images, int64_t count, int box, const float *gains, bool divide,
                     int threads);

/* Directions `spacing` radians apart that cover the symmetry's asymmetric unit, with psi 0. Newly
 * allocated; NULL when out of memory. */
struct euler *directions_cover(const struct symmetry *symmetry, double spacing, int *count);

/* The map's transform as a padded_map, times gains[radius] for the radii 0 to box/2 + 1 of the
 * unpadded box. Destroy the cube even after failure. */
status map_pad(const float *map, int box, const float *gains, int threads, struct cube *padded);

/* Gains for map_pad that are 1 up to the radius, which may be infinite, and fall to 0 over the next
 * two. */
void gains_of_lowpass(int box, double radius, float *gains);
/* The radius of a low-pass that the map has already had: gains_of_lowpass reaches 0 for it
 * where the map's power ends. It is near box/2 for a map with detail at all frequencies. */
status map_find_lowpass(const float *map, int box, int threads, double *radius);
/* Gains that weight a half map by the share of it that is signal, up to its resolution. */
void gains_of_fsc(int box, const double *fsc, float *gains);

/* Fills `images`, [direction][y][x]. */
status map_project(const struct cube *padded, const struct euler *directions, int count,
                   int threads, float *images);

/* Divides each class's sum by its number of members. An empty class keeps the average it had. */
void classes_average(const float *sums, const int64_t *members, int classes, int box,
                     float *averages);

#endif
