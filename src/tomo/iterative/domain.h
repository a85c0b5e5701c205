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

struct domain {
    struct voxel_grid grid;
    struct box wanted; /* the voxels that the output's slices are made from */
};

/* The output's own grid; or, where that is finer than the detector, one about the same middle that
 * is not. Rays would pass between finer voxels, and leave them empty. */
struct domain domain_for_output(const struct geometry *geometry, const struct voxel_grid *output,
                                struct range slices);
/* Where one of the output's slices lies among those of that domain. */
double domain_place_of(const struct domain *domain, const struct voxel_grid *output, int64_t slice);

/* Whole rows of the views that its wanted voxels need, from an even view on. It may be empty. */
struct box domain_rays(const struct geometry *geometry, const struct domain *domain);
/* `profiles` has the sum of the line integrals in each row of `rays`, and then in each column. */
struct sample_shadow domain_find_sample(struct box rays, const double *profiles);
/* The wanted voxels of an output's domain, and all of the sample that those rays cross. */
struct domain domain_extended(const struct geometry *geometry, const struct domain *domain,
                              struct box rays, const struct sample_shadow *sample);

#endif
