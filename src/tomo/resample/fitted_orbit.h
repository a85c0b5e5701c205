/* The ideal scanner that free views are resampled onto. In each view its detector faces the real
 * source, with its rows along the way that the source moves, and holds all that the real one saw.
 */
#ifndef TOMO_RESAMPLE_FITTED_ORBIT_H
#define TOMO_RESAMPLE_FITTED_ORBIT_H

#include "tomo/geometry/turning.h"
#include "tomo/resample/overlap_passes.h"

/* It must not be moved, as its geometry points into it. */
struct fitted_orbit {
    /* Unless the turning is plain, it has free views beside its orbit, which keep each
     * real source or direction of rays. */
    struct geometry geometry;
    bool blends; /* the axis is far off the middle of a full turn */
    struct measured_edges edges;

    struct turning turning;
    struct view *views;
};

/* Refuses views for which no analytic method is valid. With `must_blend`, the halves are joined
 * wherever the axis lies. Free it even after failure. */
status fitted_orbit_create(const struct geometry *real, bool must_blend, struct fitted_orbit *fit);
/* Adds columns before its first, and behind its last. */
void fitted_orbit_widen(const struct geometry *real, const int64_t added[2],
                        struct fitted_orbit *fit);
/* The column of the real detector on which the axis falls, in the mean over the views. */
double fitted_orbit_axis_column(const struct fitted_orbit *fit, const struct geometry *real);
/* A zeroed one is ignored. */
void fitted_orbit_free(struct fitted_orbit *fit);

#endif
