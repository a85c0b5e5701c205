/* The directions from which the particles show the map, with their copies under the symmetry. */
#ifndef PARTICLES_POST_VIEWS_H
#define PARTICLES_POST_VIEWS_H

#include "particles/symmetry.h"

/* The share of a Fourier shell that lies within half a voxel of some image's central section, in
 * the half set where that is less. Views round one great circle cover it all. */
double views_coverage(const struct particle_set *set, const struct symmetry *symmetry,
                      double radius, int threads);

/* Whether all sound images show the map from one direction, or from its opposite. */
bool views_are_all_one(const struct particle_set *set);
/* Whether two particles' rotations are within 5° of each other, apart from the symmetry. False
 * for those whose poses are not known. */
bool views_share_pose(const struct particle *one, const struct particle *other,
                      const struct symmetry *symmetry);

/* Counts of views in cells of equal area, on Lambert's map of a half sphere: a disc of radius 1,
 * with the view along z in the middle. Opposite views count as one. Ring k has 4·(2k + 1) cells. */
enum { MOST_VIEW_RINGS = 16 };
struct view_counts {
    int rings;
    int64_t cells[4 * MOST_VIEW_RINGS * MOST_VIEW_RINGS];
    int64_t most;
};

void views_count(const struct particle_set *set, const struct symmetry *symmetry,
                 struct view_counts *counts);
/* The cell at a point of the disc. */
int views_cell(int rings, double x, double y);

#endif
