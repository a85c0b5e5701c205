#include "api/listener.h"

#include "core/clock.h"

static const double least_pause = 0.02;

static void call(struct listener *listener, enum recon_event event, const char *text) {
    const struct recon_caller *caller = &listener->caller;
    if (!caller->callback || listener->stops || !pthread_equal(pthread_self(), listener->thread))
        return;
    listener->asked_at = clock_seconds();
    if (caller->callback(caller->user, event, text, listener->done) != 0)
        listener->stops = true;
}

static void say(void *self, enum message_kind kind, const char *text) {
    call(self, kind == MESSAGE_INFO ? RECON_INFO : RECON_WARNING, text);
}

static void show_progress(void *self, struct progress *progress) {
    struct listener *listener = self;
    listener->done = (double)progress->done / (double)progress->total;
    if (progress->done == progress->total)
        call(listener, RECON_PROGRESS, "");
}

static bool wants_stop(void *self) {
    struct listener *listener = self;
    if (pthread_equal(pthread_self(), listener->thread) &&
        clock_seconds() - listener->asked_at >= least_pause)
        call(listener, RECON_PROGRESS, "");
    return listener->stops;
}

void listener_begin(struct listener *listener, const struct recon_caller *caller) {
    *listener = (struct listener){.observer = {.self = listener,
                                               .say = say,
                                               .show_progress = show_progress,
                                               .wants_stop = wants_stop},
                                  .thread = pthread_self()};
    if (caller)
        listener->caller = *caller;
}

status listener_heed(const struct listener *listener, status so_far) {
    if (listener->stops)
        return fail_as(STATUS_STOPPED, "stopped on request");
    return so_far;
}
