/* Reconstructs one slice of a scan with many values of one option, and names the sharpest. */
#ifndef RUN_SWEEP_SWEEP_JOB_H
#define RUN_SWEEP_SWEEP_JOB_H

#include "run/engine/job.h"

/* Collective; the ranks agree on the status. `settings` are the job's, and are completed. */
status sweep_job_run(struct job *job, struct settings *settings, const char *input);

#endif
