/* Checks a finished volume against its checksums. */
#ifndef RUN_VERIFY_JOB_H
#define RUN_VERIFY_JOB_H

#include "run/job.h"

/* Collective. Damage is STATUS_FAILED, and the message lists the slices. */
status verify_job_run(struct job *job, const char *path);

#endif
