/* The job that finds poses for particles, from 2D references or a map. */
#ifndef RUN_PARTICLES_ALIGN_JOB_H
#define RUN_PARTICLES_ALIGN_JOB_H

#include "run/engine/job.h"

/* Collective; the ranks agree on the status. */
status align_job_run(struct job *job, const char *input);

#endif
