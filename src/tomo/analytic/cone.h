/* The geometry of fan and cone beams on a circular orbit: what they see, and their weights. */
#ifndef TOMO_ANALYTIC_CONE_H
#define TOMO_ANALYTIC_CONE_H

#include "core/memory.h"
#include "tomo/analytic/cone_passes.h"
#include "tomo/geometry/geometry.h"

/* In binned pixels, scaled to the axis. */
struct cone_shape {
    double source;     /* from the source to the axis; 0 for a parallel beam */
    double middle_row; /* where the central plane meets the detector */
    int64_t rows, columns;
    int64_t rows_above; /* the row that slice 0 is level with */
};

/* Refuses an arc too short for the fan about `axis`. */
status cone_check_arc(const struct cone_shape *shape, const struct scan *seen, double axis);
/* Refuses a source inside a slice of `size`. */
status cone_check_source(const struct cone_shape *shape, const struct scan *seen, int size);
/* Refuses both. */
status cone_check(const struct cone_shape *shape, const struct scan *seen, double axis, int size);

/* Up to 3°, opposite views still stand in for each other, so half a turn will do. */
static inline bool laminography_is_steep(double angle) {
    return fabs(angle) > 3.001 * PI / 180;
}

/* Refuses steep laminography that lacks more than an eighth of its turn. */
status laminography_check_turn(const struct geometry *geometry);

/* The detector rows that those slices fall on. */
struct range cone_rows_for(const struct cone_shape *shape, int size, struct range slices);

/* Of an orbit's wedges, one whose rays fall in a wider one from the other side; else NULL. */
const struct arc *cone_unseen_wedge(const struct cone_shape *shape, const struct wedges *wedges);

/* How the rays that measure one line share their weight. */
struct cone_redundancy {
    float spare; /* a short scan covers π + 2·spare; negative for a full turn */
    struct cone_gaps gaps;
};

/* Fills in a view for each projection, weighed for a filter whose transforms are `padded` long. */
status cone_make_views(const struct scan *seen, int padded, struct cone_view *views,
                       struct cone_redundancy *redundancy);

/* The same where all rays of a view count alike, as on a full turn. `period` is as in
 * angles_weights. */
status cone_make_even_views(const struct scan *seen, double period, int padded,
                            struct cone_view *views, struct cone_redundancy *redundancy);

/* Rebins sinograms [frame][row][column] in angle, to `*count` ≤ `seen`'s frames of parallel rays
 * at `angles`. The columns stay where they are, so opposite views mirror about the axis. */
status cone_make_parallel(const struct cone_shape *shape, const struct scan *seen, double axis,
                          const float *sinograms, float *parallel, double *angles, int64_t *count);

#endif
