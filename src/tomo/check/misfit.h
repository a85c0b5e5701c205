/* How much of a miniature no slice at all could explain, in a trial geometry.
 *
 * The nth moment of a slice's parallel projections, as a function of their angle θ, holds only
 * cos kθ and sin kθ with k ≤ n and of n's parity (Helgason and Ludwig). Fitting those is to
 * reconstruct the slice by least squares and to project it again, but with no grid of voxels, and
 * with no streaks from few views. What is left over is noise, or a wrong geometry.
 *
 * The moments are taken with polynomials that fade towards the edges, which bears a sample wider
 * than the field, and that sum to zero, which hides a fading beam. The lowest count less, as beam
 * hardening is in them. A ring is constant in θ, and a constant is always fitted. */
#ifndef TOMO_CHECK_MISFIT_H
#define TOMO_CHECK_MISFIT_H

#include "tomo/check/miniature.h"

/* The tables and the room for measuring one miniature, which must outlive it. */
struct gauge;

/* Sums of squares, over the lines and their weighted moments. */
struct misfit {
    double total;    /* of the data */
    double varying;  /* of what changes with the angle */
    double residual; /* of what no slice explains */
    double freedom;  /* the residual that noise of variance 1 would leave; 0 if nothing is tested */
    double noise;    /* the variance in the quieter moments: noise, or an upper bound on it */
};

/* The residual as a variance, by which trials compare. */
static inline double misfit_variance(struct misfit misfit) {
    return misfit.freedom > 0 ? misfit.residual / misfit.freedom : INFINITY;
}

/* The residual beyond the noise, over the data, as amplitudes. */
static inline double misfit_share(struct misfit misfit) {
    return sqrt(fmax(0, misfit.residual - misfit.noise * misfit.freedom) / misfit.total);
}

/* A sample that covers the edges is taken to reach `overhang` times further than the detector.
 * Fails with the reason if the miniature has too few views or columns. Free it even then. */
status gauge_create(const struct miniature *miniature, double overhang, int threads,
                    struct gauge **gauge);
void gauge_free(struct gauge *gauge);

/* Whether the sample covers the edges, so that its width is not known. */
bool gauge_sees_overhang(const struct gauge *gauge);

/* In columns, of the field about the axis that is measured. */
double gauge_radius(const struct gauge *gauge);

/* Of the miniature's first `lines` lines. */
struct misfit gauge_measure(struct gauge *gauge, const struct trial_geometry *trial, int lines);

struct view_misfit {
    double residual; /* the view's part of it */
    double step;     /* the further shift along the columns that would lessen that most */
};

/* The same, and fills an entry for each view. */
struct misfit gauge_measure_views(struct gauge *gauge, const struct trial_geometry *trial,
                                  int lines, struct view_misfit *views);

#endif
