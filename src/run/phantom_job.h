/* Simulates a scan and writes it, on all ranks and threads. */
#ifndef RUN_PHANTOM_JOB_H
#define RUN_PHANTOM_JOB_H

#include "run/settings.h"

/* Collective. */
status phantom_job_run(const struct ranks *ranks, const struct settings *settings,
                       const char *path);

#endif
