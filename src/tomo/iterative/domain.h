/* Which rays a solver fits for some slices, and which voxels it solves for. These must hold all of
 * the sample that the rays cross, or what lies beyond them is put into the outermost ones. */
#ifndef TOMO_ITERATIVE_DOMAIN_H
#define TOMO_ITERATIVE_DOMAIN_H

#include "tomo/geometry/geometry.h"

/* Where the sample falls on the used part of the detector, in any view. */
struct sample_shadow {
    struct range rows, columns;
    bool passes_rows[2], passes_columns[2]; /* it goes on before the first; after the last */
};

/* A grid that continues the output's. */
struct domain {
    struct voxel_grid grid;
    struct box wanted; /* where the slices that were asked for lie in it */
};

/* Whole rows of the views that those slices need, from an even view on. It may be empty. */
struct box domain_rays(const struct geometry *geometry, const struct voxel_grid *grid,
                       struct range slices);
/* `profiles` has the sum of the line integrals in each row of `rays`, and then in each column. */
struct sample_shadow domain_find_sample(struct box rays, const double *profiles);
struct domain domain_choose(const struct geometry *geometry, const struct voxel_grid *grid,
                            struct range slices, struct box rays,
                            const struct sample_shadow *sample);

#endif
