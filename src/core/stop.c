#include "core/stop.h"

#include <signal.h>

static volatile sig_atomic_t is_requested;

static void note_request(int number) {
    (void)number;
    is_requested = 1;
}

void stop_listen(void) {
    const struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
}

bool stop_is_requested(void) {
    return is_requested;
}

status stop_now(void) {
    return fail_as(STATUS_STOPPED, "stopped on request; the same command continues");
}
