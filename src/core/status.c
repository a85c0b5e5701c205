#include "core/status.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[STATUS_MESSAGE_SIZE];
static pthread_mutex_t failure_lock = PTHREAD_MUTEX_INITIALIZER;

void status_set_message(const char *format, ...) {
    char text[STATUS_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

const char *status_message(void) {
    return message;
}

void failure_record(struct failure *failure, status code) {
    if (code == STATUS_OK)
        return;
    pthread_mutex_lock(&failure_lock);
    if (!failure_happened(failure)) {
        memcpy(failure->message, message, sizeof message);
        __atomic_store_n(&failure->code, (int)code, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&failure_lock);
}

bool failure_happened(const struct failure *failure) {
    return __atomic_load_n(&failure->code, __ATOMIC_ACQUIRE) != STATUS_OK;
}

status failure_adopt(const struct failure *failure) {
    if (!failure_happened(failure))
        return STATUS_OK;
    return fail_as((status)failure->code, "%s", failure->message);
}
