/* What a list of angles covers. A projection at θ + π measures the same lines as one at θ. */
#ifndef TOMO_GEOMETRY_ANGLES_H
#define TOMO_GEOMETRY_ANGLES_H

#include "core/status.h"
#include "core/text.h"

/* An angle brought into [0, period), and its place in the list. */
struct folded_angle {
    double angle;
    int64_t index;
};

/* The angles modulo `period`, ascending, newly allocated; NULL when out of memory. */
struct folded_angle *angles_fold(const double *angles, int64_t count, double period);
/* The same around the whole circle, but starting behind the widest gap and counting on past 2π. */
struct folded_angle *angles_unroll(const double *angles, int64_t count);

/* From one projection to the next. */
struct arc {
    double start, length;
};

struct coverage {
    double span;      /* from the least angle to the greatest */
    double step;      /* the usual gap between neighbouring angles on the circle */
    double gap;       /* the widest one */
    double gap_start; /* the angle before it, from 0 to 2π */
    double missing;   /* the wedge of a half turn that has no projections; 0 if none */
    bool full_turn;   /* every line is measured from both sides */
};

status angles_coverage(const double *angles, int64_t count, struct coverage *coverage);

static inline struct arc coverage_gap(const struct coverage *coverage) {
    const struct arc gap = {.start = coverage->gap_start, .length = coverage->gap};
    return gap;
}

/* "a gap of 31.0 degrees, from 99.0 to 130.0". */
struct phrase angles_name_gap(struct arc gap);

/* Ends a message about views that filtered back-projection cannot do justice to. */
#define SOLVERS_ADVICE "An iterative solver takes any views: try --algorithm cgls, sirt or tv"

enum { ANGLES_MOST_WEDGES = 8 };
/* The weights bridge narrower gaps. */
#define ANGLES_LEAST_WEDGE (10 * PI / 180)

/* The gaps that are too wide for their neighbours to stand in for. */
struct wedges {
    int count;
    struct arc widest[ANGLES_MOST_WEDGES]; /* descending in length; any others are left out */
    double step;                           /* the usual gap beside them */
    double missing;                        /* the arc without projections, in all of them */
};

/* Of the angles modulo `period`, the gaps that are wider than `least`. */
status angles_wedges(const double *angles, int64_t count, double period, double least,
                     struct wedges *wedges);

/* The arc that each projection stands for; together π. Repeats of an angle share its arc. The arc
 * of a missing wedge is spread over all, which keeps grey values and avoids two bright streaks.
 * `period` is π, or 2π where opposite projections measure different lines. */
status angles_weights(const double *angles, int64_t count, double period, double *weights);

#endif
