#include "core/observer.h"

#include "core/clock.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void log_configure(struct observer *observer, bool speaks, bool quiet) {
    observer->is_silent = !speaks;
    observer->is_quiet = quiet;
}

static void say(const struct observer *observer, enum message_kind kind, const char *text) {
    const bool is_wanted = kind != MESSAGE_INFO || !observer->is_quiet;
    if (observer->say && !observer->is_silent && is_wanted)
        observer->say(observer->self, kind, text);
}

void log_info(struct observer *observer, const char *format, ...) {
    assert(observer);
    char text[2 * WARNING_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say(observer, MESSAGE_INFO, text);
}

void log_warning(struct observer *observer, const char *format, ...) {
    assert(observer);
    /* Once the list is full, the newest warning replaces its last. */
    if (observer->warning_count < MOST_KEPT_WARNINGS)
        observer->warning_count++;
    char *text = observer->warnings[observer->warning_count - 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, WARNING_SIZE, format, arguments);
    va_end(arguments);
    say(observer, MESSAGE_WARNING, text);
}

void log_error(struct observer *observer, const char *message) {
    say(observer, MESSAGE_ERROR, message);
}

const char *log_kept_warning(const struct observer *observer, int index) {
    return index < observer->warning_count ? observer->warnings[index] : NULL;
}

void log_forget_warnings(struct observer *observer) {
    observer->warning_count = 0;
}

struct progress progress_start(struct observer *observer, const char *noun, int64_t total) {
    const double now = clock_seconds();
    return (struct progress){
        .observer = observer, .noun = noun, .total = total, .started = now, .shown = now};
}

void progress_show(struct progress *progress, int64_t done) {
    const struct observer *observer = progress->observer;
    if (observer->is_silent || observer->is_quiet || !observer->show_progress)
        return;
    progress->done = done;
    if (done > 0 && progress->noun)
        observer->show_progress(observer->self, progress);
}

bool stop_is_requested(const struct observer *observer) {
    return observer->wants_stop && observer->wants_stop(observer->self);
}

status stop_now(void) {
    return fail_as(STATUS_STOPPED, "stopped on request");
}
