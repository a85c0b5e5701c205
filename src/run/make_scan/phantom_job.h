/* Simulates a scan and writes it, on all ranks and threads. */
#ifndef RUN_MAKE_SCAN_PHANTOM_JOB_H
#define RUN_MAKE_SCAN_PHANTOM_JOB_H

#include "run/engine/job.h"

/* Collective. */
status phantom_job_run(struct job *job, const char *path);

#endif
