/* The helix that fits a scan.
 *
 * Lengths are as in struct geometry. `turned` is the angle from the first projection, in radians
 * and in the scan's own sense, so that it ascends. */
#ifndef TOMO_GEOMETRY_HELIX_H
#define TOMO_GEOMETRY_HELIX_H

#include "core/status.h"
#include "tomo/geometry/geometry.h"

struct interval {
    double low, high;
};

static inline double interval_length(struct interval interval) {
    return interval.high - interval.low;
}

static inline double in_degrees(double radians) {
    return radians * 180 / PI;
}

enum { HELIX_MOST_GAPS = 16 };

struct helix {
    struct geometry geometry;
    double *turned;            /* of each projection */
    double sense;              /* 1 if the angles ascend, else −1 */
    double step;               /* the usual angle between projections */
    double first_height, rise; /* the helix is at first_height + rise·turned */
    double most_deviation;     /* of a projection's height from that */
    double curvature;          /* 1/source; 0 in a parallel beam */
    struct interval fan; /* the view at `turned` has the rays of the sources at turned + fan */
    struct interval arc; /* of the views that have all of those */
    /* The projections that follow the widest gaps, where some are missing; the widest first. */
    int64_t after_gaps[HELIX_MOST_GAPS];
    int gap_count;

    /* These are set by helix_aim. */
    int64_t added_rows;   /* as in struct method_setup */
    double added_field;   /* as in struct method_setup; set it before helix_aim */
    double field, radius; /* of what the detector covers, and of the voxels that are made */
    double period;        /* π; or 2π, where the detector sees only one side of the axis */
    /* How far above the helix a slice may lie, with all of it on the detector. */
    struct interval in_view;
    struct interval in_use; /* the same, or a little more so that the weights can fade */
};

/* Refuses angles and heights that are not those of a helix. Free it even after failure. */
status helix_fit(const struct geometry *geometry, struct helix *helix);
void helix_free(struct helix *helix);

static inline double helix_height(const struct helix *helix, double turned) {
    return helix->first_height + helix->rise * turned;
}

static inline double helix_step_to(const struct helix *helix, int64_t projection) {
    return helix->turned[projection] - helix->turned[projection - 1];
}

/* In mm. */
double helix_pitch(const struct helix *helix);
/* From the last projection at or before one angle, to the first one after another. */
struct range helix_projections_around(const struct helix *helix, double low, double high);

#endif
