/* The tables of a parallel beam's filtered back-projection, or of its Fourier projector. They are
 * built once and used by either back end. */
#ifndef TOMO_ANALYTIC_GEOMETRY_H
#define TOMO_ANALYTIC_GEOMETRY_H

#include "core/data/scan.h"
#include "core/request/algorithm.h"
#include "core/status.h"
#include "tomo/analytic/filter.h"
#include "tomo/analytic/gridding.h"

C_DECLARATIONS_BEGIN

/* The voxels that are wanted. They are cut from a square whose side is the greater count: row
 * rows/2 is the square's row size/2, and likewise for columns. */
struct slice_shape {
    int rows, columns;
    double width; /* of a voxel, in pixels */
};

static inline int slice_shape_side(struct slice_shape shape) {
    return (int)larger(shape.rows, shape.columns);
}

struct fbp_settings {
    enum algorithm algorithm;
    enum filter filter;
    int size;    /* of a slice; need not be the detector's width */
    bool blends; /* the two halves of an offset-axis scan */
    enum sample_type output_type;
    /* Other voxels than size × size pixels, for the Fourier algorithm; else all 0. A geometry's own
     * `size` is then the side of their square. */
    struct slice_shape voxels;
};

struct tomo_geometry {
    struct scan scan; /* of the columns and projections in use, without its arrays */
    struct fbp_settings settings;
    struct slice_shape shape;
    int columns, view_count;
    int padded; /* the length of a row's transform */
    /* The last frequency in use, below Nyquist's for both pixels and voxels. Nyquist's own has no
     * partner of the opposite sign, and would leak between the slices of a pair. */
    int highest;
    int grid;   /* cells along each side of the Fourier grid */
    float beta; /* of the gridding kernel */

    struct gridding_view *views; /* ascending in direction */
    double *directions;   /* of each view's line through the grid, from u towards v, in [0, π) */
    float *response;      /* the filter at frequencies 0 .. padded/2 */
    float *deapodization; /* 1 / the kernel's transform, for each row or column of a slice */
};

/* Only the sizes, which say how much memory a plan takes. */
struct tomo_geometry tomo_geometry_outline(struct slice_shape shape, int columns, int view_count,
                                           int padded);
/* Gives an outline its tables, with the views' weights and the response still 0. Destroy it even
 * after failure. */
status tomo_geometry_fill(struct tomo_geometry *geometry, const double *angles);
/* All that filtered back-projection needs. */
status tomo_geometry_create(const struct scan *scan, const struct fbp_settings *settings,
                            struct tomo_geometry *geometry);
void tomo_geometry_destroy(struct tomo_geometry *geometry);

/* The shape of the gridding kernel that suits a grid of so many cells for each pixel. */
float gridding_beta(double oversampling);
/* 1 / the kernel's transform, for a line of pixels whose pixel `middle` is the transform's 0. */
void gridding_deapodization(float beta, int cells, int pixels, int middle, float *factors);

/* The least length from `least` up that is a multiple of 64 and quick to transform. */
int tomo_fft_length(int least);

/* The size of the slice that holds all that an offset-axis scan saw. */
int tomo_wide_size(double center, int64_t columns);

C_DECLARATIONS_END
#endif
