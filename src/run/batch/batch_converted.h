/* A scan of frames in files whose converted copy lies beside it is done only once. No call is
 * collective. */
#ifndef RUN_BATCH_BATCH_CONVERTED_H
#define RUN_BATCH_BATCH_CONVERTED_H

#include "run/batch/batch_guard.h"

/* Of each such pair that a search found, it skips one, and never the only one that has an output.
 * The outputs must be named. */
status batch_skip_converted(const struct batch_guard *guard, struct batch_scans *list);

#endif
