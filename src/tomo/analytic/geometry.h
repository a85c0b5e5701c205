/* The tables of a parallel beam's filtered back-projection, built once and used by either back end.
 */
#ifndef TOMO_ANALYTIC_GEOMETRY_H
#define TOMO_ANALYTIC_GEOMETRY_H

#include "core/data/scan.h"
#include "core/request/algorithm.h"
#include "core/status.h"
#include "tomo/analytic/filter.h"
#include "tomo/analytic/gridding.h"

C_DECLARATIONS_BEGIN

struct fbp_settings {
    enum algorithm algorithm;
    enum filter filter;
    int size;    /* of a slice; need not be the detector's width */
    bool blends; /* the two halves of an offset-axis scan */
    enum sample_type output_type;
};

struct tomo_geometry {
    struct scan scan; /* of the columns and projections in use, without its arrays */
    struct fbp_settings settings;
    int columns, view_count;
    int padded; /* the length of a row's transform */
    int grid;   /* cells along each side of the Fourier grid */
    float beta; /* of the gridding kernel */

    struct gridding_view *views; /* ascending in direction */
    double *directions;   /* of each view's line through the grid, from u towards v, in [0, π) */
    float *response;      /* the filter at frequencies 0 .. padded/2 */
    float *deapodization; /* 1 / the kernel's transform, for each row or column of a slice */
};

status tomo_geometry_create(const struct scan *scan, const struct fbp_settings *settings,
                            struct tomo_geometry *geometry);
void tomo_geometry_destroy(struct tomo_geometry *geometry);

/* The least length from `least` up that is a multiple of 64 and quick to transform. */
int tomo_fft_length(int least);

/* The size of the slice that holds all that an offset-axis scan saw. */
int tomo_wide_size(double center, int64_t columns);

C_DECLARATIONS_END
#endif
