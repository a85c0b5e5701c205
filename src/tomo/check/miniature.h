/* A miniature of a scan on an upright circle: some of its views and rows, as binned line integrals,
 * with the geometry that they were reconstructed in. Positions count in its own, binned pixels. */
#ifndef TOMO_CHECK_MINIATURE_H
#define TOMO_CHECK_MINIATURE_H

#include "core/data/scan.h"
#include "core/status.h"

enum { MINIATURE_MOST_LINES = 8, MINIATURE_MOST_ROW_BIN = 4 };

/* A geometry to try, as in struct orbit. */
struct trial_geometry {
    double center, central_row;
    double roll;       /* radians */
    double lean;       /* columns by which the centre alone moves from row to row */
    double divergence; /* 1/(source to axis); 0 if parallel, negative if it turns the other way */
    double stretch;    /* a factor on the angles */
    const struct shift *shifts; /* one for each of the miniature's views */
};

struct miniature_request {
    double center; /* among the scan's columns, at its middle row */
    double lean;   /* columns for each row, unbinned */
    int most_views;
    int most_columns; /* in the width that is seen on both sides of the axis */
    int lines;        /* spread over the detector; a cone's central row is added */
    int reach;        /* binned rows on each side of a line, beyond those that the geometry needs */
};

struct miniature {
    int views, rows, columns;
    int bin, row_bin;
    double aspect; /* the distance between rows */
    struct trial_geometry used;

    int64_t *projections; /* each view's number in the scan */
    double *angles;       /* ascending */
    bool is_folded;       /* the angles of many turns were brought into one */
    struct shift *shifts; /* those of `used` */

    /* A line runs across the axis, so many rows from the central one. A cone's first is at 0. */
    int lines;
    double line_offsets[MINIATURE_MOST_LINES];

    int detector_rows; /* binned; only `rows` of them are kept */
    int *kept_rows;    /* ascending */
    int *nearest_kept; /* for each detector row, a place among those */
    float *values;     /* [view][kept row][column] */
};

/* Chooses the views and rows, and leaves the values zeroed. Free it even after failure. */
status miniature_create(const struct scan *scan, const struct miniature_request *request,
                        struct miniature *miniature);
void miniature_free(struct miniature *miniature);

/* Once the values are there. */
void miniature_remove_zingers(struct miniature *miniature);
/* A step between a row's neighbouring pixels that is far above its usual ones. */
float miniature_outlier_step(const struct miniature *miniature, const float *row);

static inline float *miniature_row(const struct miniature *miniature, int view, int kept_row) {
    return miniature->values + ((int64_t)view * miniature->rows + kept_row) * miniature->columns;
}

static inline double miniature_span(const struct miniature *miniature) {
    return miniature->angles[miniature->views - 1] - miniature->angles[0];
}

/* From the miniature's positions to those among the scan's own columns and rows. */
static inline double miniature_unbinned(double position, int bin) {
    return (position + 0.5) * bin - 0.5;
}

#endif
