/* Passes a job's messages and progress to the caller's callback, and its wish to stop back. */
#ifndef API_LISTENER_H
#define API_LISTENER_H

#include "api/recon.h"
#include "core/observer.h"

#include <pthread.h>

/* It must stay where it is while it is in use. */
struct listener {
    struct observer observer;
    struct recon_caller caller;
    pthread_t thread; /* of the call */
    double done;
    double asked_at; /* when the callback last had the chance to stop the work */
    _Atomic bool stops;
};

/* At the start of each call. `caller` may be NULL. */
void listener_begin(struct listener *listener, const struct recon_caller *caller);
/* STATUS_STOPPED once the caller has asked for that, whatever else has come of it. */
status listener_heed(const struct listener *listener, status so_far);

#endif
