/* What the system and the control group (Slurm's or a container's) allow this process. */
#ifndef CORE_ALLOWANCE_H
#define CORE_ALLOWANCE_H

#include "core/portable.h"

/* Bytes: the node's memory, or the tightest limit of the control groups above this process. */
int64_t allowance_memory(void);
/* The control group's processor quota in cores, rounded up; INT32_MAX where there is none. */
int allowance_cores(void);
/* The environment variable that says this job was given a GPU; NULL if none does. */
const char *allowance_gpu(void);

#endif
