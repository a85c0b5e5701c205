/* `recon_mpi refine`: a gold-standard refinement of one structure. */
#ifndef RUN_REFINE_REFINE_JOB_H
#define RUN_REFINE_REFINE_JOB_H

#include "run/engine/job.h"

/* Collective. */
status refine_job_run(struct job *job, const char *input);

#endif
