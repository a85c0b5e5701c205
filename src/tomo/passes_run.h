/* The start and the end of a run of passes whose counts nobody wants. */
#ifndef TOMO_PASSES_RUN_H
#define TOMO_PASSES_RUN_H

#include "tomo/passes.h"

/* Starts the clock. */
status passes_begin(struct device *device);
/* Waits, reports any failure since passes_begin, and adds to `seconds` unless that is NULL. */
status passes_finish(struct device *device, double *seconds);
/* A whole run that is one device_copy. It also reports any failure of work that was queued
 * before. */
status passes_copy(struct device *device, struct array target, struct array source,
                   double *seconds);

#endif
