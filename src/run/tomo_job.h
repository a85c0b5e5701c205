/* Reconstructs one scan: survey, staging if it is compressed, reconstruction, finish. */
#ifndef RUN_TOMO_JOB_H
#define RUN_TOMO_JOB_H

#include "run/context.h"
#include "run/settings.h"

/* Collective; the ranks agree on the status. `started` is when the clock of the report began. */
status tomo_job_run(const struct ranks *ranks, struct context *context,
                    const struct settings *settings, const char *input, double started);

#endif
