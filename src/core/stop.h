/* A request to stop, which SIGUSR1 makes. Long loops look for it between their steps. */
#ifndef CORE_STOP_H
#define CORE_STOP_H

#include "core/status.h"

void stop_listen(void);
bool stop_is_requested(void);
/* STATUS_STOPPED, with its message. */
status stop_now(void);

#endif
