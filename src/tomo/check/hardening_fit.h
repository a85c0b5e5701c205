/* Finds the polynomial that makes a sample of one material uniform (Kachelrieß, Sourbelle and
 * Kalender, 2006). Slices are made from p, p² and p³, and the sum of them is sought that is 1 in
 * the sample and 0 in the air, away from their boundaries. */
#ifndef TOMO_CHECK_HARDENING_FIT_H
#define TOMO_CHECK_HARDENING_FIT_H

#include "tomo/check/miniature.h"
#include "tomo/prepare/hardening_passes.h"

struct hardening_fit {
    struct hardening curve; /* off if there is a doubt, or nothing to correct */
    const char *doubt;      /* why the fit is not trusted; else NULL */
    bool is_rough;          /* it leaves more than one material does as a rule */
    /* How uneven the slices are, without the curve and with it: the root mean square beyond the
     * noise, as a share of the sample's value. */
    double before, after;
};

/* From the miniature's first `lines` lines. `air_columns` is as in small_slice_gather. */
status hardening_fit(const struct miniature *miniature, int lines, int air_columns,
                     struct hardening_fit *fit);

#endif
