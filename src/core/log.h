/* Messages on standard error. Only the main thread logs, and only one rank speaks. */
#ifndef CORE_LOG_H
#define CORE_LOG_H

#include "core/portable.h"

/* `speaks` is true on rank 0; `quiet` leaves only warnings and errors. */
void log_configure(bool speaks, bool quiet);
void log_info(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A warning is also kept, for the report and the output's record. */
void log_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_error(const char *message);

/* The kept warning of that number; NULL past the last. */
const char *log_kept_warning(int index);
void log_forget_warnings(void);

struct progress {
    const char *noun; /* what is counted, in the plural; with NULL nothing is shown */
    int64_t total;
    double started, shown;
};

struct progress progress_start(const char *noun, int64_t total);
/* On a terminal, redraws one line; in a log file, adds a plain line now and then. */
void progress_show(struct progress *progress, int64_t done);

#endif
