/* How a band's frames reach a method: there is one flow for holding methods, and one for summing
 * ones. No call is collective. */
#ifndef RUN_TOMO_TOMO_FLOW_H
#define RUN_TOMO_TOMO_FLOW_H

#include "run/tomo/tomo_slices.h"

struct tomo_flow {
    /* Sets the band's input, in binned rows and frames of its time, its new rows and its loads. */
    status (*plan_band)(struct tomo_slices *slices, const struct band *before, struct band *band);
    /* Any thread may call. */
    struct load (*load)(const struct tomo_slices *slices, const struct band *band, int number);
    /* `frames` are that load's, on the device. */
    status (*absorb)(struct tomo_slices *slices, const struct band *band, int number,
                     const struct array frames[ROLE_COUNT]);
    /* Gives a batch its frames; NULL if it needs none. */
    status (*give_frames)(const struct tomo_slices *slices, const struct band *band,
                          const void *slot, struct array frames[ROLE_COUNT]);
};

extern const struct tomo_flow holding_flow, summing_flow;

/* For the flows. */

/* All projections of the time that a band belongs to, among the scan's. */
struct range tomo_band_time(const struct tomo_slices *slices, const struct band *band);
/* The load of those projections, with the raw rows that those binned ones are made from. */
struct load tomo_load(const struct tomo_slices *slices, struct range rows,
                      struct range projections);
/* Gives the method the views of the band's time. */
status tomo_band_follow_views(struct tomo_slices *slices, const struct band *band);

#endif
