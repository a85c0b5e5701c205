/* Searches for the geometry that fits a miniature best, one kind of change at a time. */
#ifndef TOMO_CHECK_RIVALS_H
#define TOMO_CHECK_RIVALS_H

#include "tomo/check/misfit.h"

enum parameter {
    PARAMETER_CENTER,
    PARAMETER_ROLL,
    PARAMETER_DIVERGENCE,
    PARAMETER_STRETCH,
    PARAMETER_CENTRAL_ROW
};

struct contest {
    const struct miniature *miniature;
    struct gauge *gauge;
    int lines; /* the first so many are measured */
    /* Rivals that leave the half turn open are barred. They have less to satisfy, and would win. */
    bool must_close;
};

struct rival {
    struct trial_geometry geometry;
    struct misfit misfit;
};

/* Whether the last of its parallel directions comes round to meet the first. */
bool rival_is_closed(const struct contest *contest, const struct trial_geometry *geometry);
struct rival rival_of(const struct contest *contest, struct trial_geometry geometry);
/* The best value of one parameter, near or far; `start` if there is no better. */
struct rival rival_search(const struct contest *contest, struct rival start,
                          enum parameter parameter);
/* The same, only nearby. */
struct rival rival_refine(const struct contest *contest, struct rival start,
                          enum parameter parameter);
/* The best central row. Only the few rows next to the true one fit, so all are tried. */
struct rival rival_search_rows(const struct contest *contest, struct rival start);

/* With the parameter as far to the other side of the one that was used. */
struct rival rival_opposite(const struct contest *contest, struct rival rival,
                            enum parameter parameter);
/* Projection matching along the columns. `shifts` has room for each view, and becomes the rival's.
 */
struct rival rival_match_views(const struct contest *contest, struct rival start, int rounds,
                               struct shift *shifts);

#endif
