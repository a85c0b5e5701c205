/* Errors travel up as a status; the message that names the cause waits in the failing thread. */
#ifndef CORE_STATUS_H
#define CORE_STATUS_H

#include "core/portable.h"

C_DECLARATIONS_BEGIN

/* The values are the program's exit statuses. */
typedef enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_STOPPED = 75 } status;

enum { STATUS_MESSAGE_SIZE = 2048 };

/* Sets this thread's message. The arguments may include status_message(). */
void status_set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *status_message(void);

/* Expressions that set the message and give the status: `return fail_input("...", ...);` */
#define fail_as(code, ...) (status_set_message(__VA_ARGS__), (code))
#define fail_run(...) fail_as(STATUS_FAILED, __VA_ARGS__)
#define fail_input(...) fail_as(STATUS_BAD_INPUT, __VA_ARGS__)
#define fail_memory(what) fail_run("out of memory for %s", what)

/* Carries the first failure of several threads to the one that waits for them. Zero it first. */
struct failure {
    int code;
    char message[STATUS_MESSAGE_SIZE];
};

/* Keeps `code` and this thread's message, unless code is STATUS_OK or another came first. */
void failure_record(struct failure *failure, status code);
bool failure_happened(const struct failure *failure);
/* Makes the failure this thread's own, and returns its status. */
status failure_adopt(const struct failure *failure);

C_DECLARATIONS_END
#endif
