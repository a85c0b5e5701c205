/* `project`: the line integrals of a volume, in the geometry of a scan. */
#ifndef RUN_PROJECT_PROJECT_JOB_H
#define RUN_PROJECT_PROJECT_JOB_H

#include "run/engine/job.h"
#include "run/options/arguments.h"

/* Collective. The volume's record gives the options that the arguments, which hold the job's
 * settings, do not have yet. */
status project_job_run(struct job *job, struct arguments *arguments, const char *volume);

#endif
