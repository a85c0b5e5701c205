/* Judges the geometry that a miniature was reconstructed in, by whether a rival fits it clearly
 * better. A threshold on the misfit would not do: noise and the sample decide too much of that. */
#ifndef TOMO_CHECK_VERDICT_H
#define TOMO_CHECK_VERDICT_H

#include "tomo/check/miniature.h"

enum verdict { VERDICT_NOT_CHECKED, VERDICT_FITS, VERDICT_DOUBTFUL };

/* Of rivals that fit about equally well, the first is named. */
enum cause {
    CAUSE_CENTER,
    CAUSE_DIRECTION,
    CAUSE_ROLL,
    CAUSE_ARC,
    CAUSE_OPEN_ARC,
    CAUSE_DIVERGENCE,
    CAUSE_CENTRAL_ROW,
    CAUSE_SHIFTS,
    CAUSE_STRAY_VIEWS,
    CAUSE_UNKNOWN
};

struct judgement {
    enum verdict verdict;
    double misfit; /* as misfit_share gives it; NaN if it was not measured */

    /* Of a doubt. */
    enum cause cause;
    struct trial_geometry better; /* without its shifts */
    double better_misfit;
    double variance_left; /* by the better geometry, as a share of the used one's, with the noise */
    double shift;         /* the root mean square of the views' further shifts, in columns */
    int stray_views;      /* of the miniature's */
    int worst_view;
};

/* `voxel` is the volume's, in the miniature's columns: an error well below it is no fault. Fails
 * with the reason where the data cannot tell. */
status judge_miniature(const struct miniature *miniature, double voxel, int threads,
                       struct judgement *judgement);

static inline const char *verdict_name(enum verdict verdict) {
    static const char *const names[] = {[VERDICT_NOT_CHECKED] = "not checked",
                                        [VERDICT_FITS] = "fits",
                                        [VERDICT_DOUBTFUL] = "doubtful"};
    return names[verdict];
}

#endif
