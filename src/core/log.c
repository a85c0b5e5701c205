#include "core/log.h"

#include "core/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_WARNINGS = 32, WARNING_SIZE = 1024 };

static bool is_speaker = true, is_quiet, line_is_open;
static char warnings[MOST_WARNINGS][WARNING_SIZE];
static int warning_count;

void log_configure(bool speaks, bool quiet) {
    is_speaker = speaks;
    is_quiet = quiet;
}

static void print_line(const char *prefix, const char *text) {
    if (is_speaker)
        fprintf(stderr, "%s%s%s\n", line_is_open ? "\r\033[K" : "", prefix, text);
    line_is_open = false;
}

void log_info(const char *format, ...) {
    char text[2 * WARNING_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!is_quiet)
        print_line("", text);
}

void log_warning(const char *format, ...) {
    char *text = warnings[warning_count < MOST_WARNINGS ? warning_count++ : MOST_WARNINGS - 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, WARNING_SIZE, format, arguments);
    va_end(arguments);
    print_line("warning: ", text);
}

void log_error(const char *message) {
    print_line("recon_mpi: error: ", message);
}

const char *log_kept_warning(int index) {
    return index < warning_count ? warnings[index] : NULL;
}

void log_forget_warnings(void) {
    warning_count = 0;
}

struct progress progress_start(const char *noun, int64_t total) {
    const double now = clock_seconds();
    return (struct progress){.noun = noun, .total = total, .started = now, .shown = now};
}

void progress_show(struct progress *progress, int64_t done) {
    if (!is_speaker || is_quiet || done == 0 || !progress->noun)
        return;
    const bool terminal = isatty(STDERR_FILENO);
    const double now = clock_seconds();
    const double elapsed = now - progress->started;
    /* A log gets fewer lines as the run goes on, so an hour's run stays readable. */
    const double interval = terminal ? 0.2 : 1.0 + elapsed / 10;
    if (done < progress->total && now - progress->shown < interval)
        return;
    progress->shown = now;
    const double rate = (double)done / (elapsed + 1e-9);
    fprintf(stderr, "%s%lld of %lld %s (%.0f%%), %.1f %s/s, %.0f s left%s",
            terminal ? "\r\033[K" : "", (long long)done, (long long)progress->total, progress->noun,
            100.0 * (double)done / (double)progress->total, rate, progress->noun,
            (double)(progress->total - done) / rate, terminal ? "" : "\n");
    line_is_open = terminal;
}
