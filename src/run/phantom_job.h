/* Simulates a scan and writes it, on all ranks and threads. */
#ifndef RUN_PHANTOM_JOB_H
#define RUN_PHANTOM_JOB_H

#include "run/job.h"

/* Collective. */
status phantom_job_run(struct job *job, const char *path);

#endif
