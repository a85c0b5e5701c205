/* Gives the preview of a solved volume its slice as filtered back-projection makes it. */
#ifndef RUN_TOMO_ANALYTIC_PREVIEW_H
#define RUN_TOMO_ANALYTIC_PREVIEW_H

#include "run/engine/sink.h"
#include "run/tomo/tomo_recipe.h"

/* Collective, once the sink is open and the job has its device. Where no analytic method takes the
 * scan, or has room, the preview stays as it is. `centers` are as for tomo_choose_method. */
status analytic_preview_make(struct sink *sink, const struct scan_file *file,
                             const struct tomo_recipe *solved, const double centers[2]);

#endif
