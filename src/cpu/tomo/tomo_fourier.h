/* Fourier gridding on the CPU. */
#ifndef CPU_TOMO_TOMO_FOURIER_H
#define CPU_TOMO_TOMO_FOURIER_H

#include "cpu/tomo/tomo_plan.h"

/* From the batch's frames to its slices. The plan has the batch's `dark` and `open`. */
void tomo_run_fourier(const struct tomo_plan *plan, const struct tomo_batch *batch,
                      struct tomo_tally *tally);

/* weight·filter·phase at every frequency of a view's row. */
void tomo_fill_factors(const struct tomo_geometry *geometry, const struct gridding_view *view,
                       float fraction, struct complex32 *factors);
/* From the plan's `spectra` to its `half_done`. */
void tomo_gather_strips(const struct tomo_plan *plan, int pairs);

#endif
