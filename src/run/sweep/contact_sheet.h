/* A sweep's contact sheet: every slice, small, with its value, and the sharpest in a frame. */
#ifndef RUN_SWEEP_CONTACT_SHEET_H
#define RUN_SWEEP_CONTACT_SHEET_H

#include "run/engine/sink.h"
#include "run/sweep/sweep_plan.h"

/* Collective. Reads the slices back from a sink that is filled, gives the value of the sharpest,
 * and makes the sheet the sink's preview. `place` says where they lie, as in "row 12". */
status contact_sheet_make(struct sink *sink, const struct sweep_plan *plan, const char *place,
                          double *sharpest);

#endif
