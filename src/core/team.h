/* OpenMP prints and ends the process if it cannot start a thread, as under `ulimit -v` or `-u`. */
#ifndef CORE_TEAM_H
#define CORE_TEAM_H

#include "core/device.h"

/* Starts the team for this thread's parallel loops, once plain threads have shown that it can be
 * done. OpenMP keeps the team until the thread ends. */
status team_start(int threads);
/* The same, if the device computes with the host's threads. */
status team_start_for(const struct device *device);

#endif
