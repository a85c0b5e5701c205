/* Converts frames in files to a DXchange scan, on all ranks and threads. */
#ifndef RUN_MAKE_SCAN_COPY_JOB_H
#define RUN_MAKE_SCAN_COPY_JOB_H

#include "run/engine/job.h"

/* Collective. */
status copy_job_run(struct job *job, const char *input, const char *output);

#endif
