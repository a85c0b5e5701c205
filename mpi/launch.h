/* What the launcher (mpirun, srun or a shell) has told this process through its environment. No
 * call is collective. */
#ifndef MPI_LAUNCH_H
#define MPI_LAUNCH_H

#include "core/portable.h"

#include <sys/types.h>

/* False for a process that was started on its own, or by a launcher that this MPI cannot use. */
bool launch_has_launcher(void);

/* Sets defaults for Open MPI; whatever the user has set stays. It changes the environment, so only
 * main calls it, before MPI_Init. */
void launch_prepare(void);

/* True if Open MPI bound this rank to some cores by its own default, not at anyone's request.
 * `launcher` is the process that started it. */
bool launch_bound_by_default(pid_t launcher);

#endif
