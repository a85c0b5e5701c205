/* What the program's main gives a job, made for a caller of the library: settings, a device and
 * an observer. */
#ifndef API_WORKPLACE_H
#define API_WORKPLACE_H

#include "api/given_array.h"
#include "api/listener.h"
#include "run/engine/job.h"
#include "run/options/arguments.h"

/* Zero it first. It must stay where it is while it is in use. */
struct workplace {
    struct job job;
    struct listener listener;
    struct ranks ranks;
    struct context context;
    struct arguments arguments;
    char **words; /* the options, as on a command line */
    int word_count;
};

/* `task` is a command_bit. Close it even after failure. */
status workplace_open(unsigned task, const char *const *given_options, struct workplace *workplace);
void workplace_close(struct workplace *workplace);

/* Begins to open the device: the GPU that holds one of the arrays, or else as the options say. */
status workplace_start_device(struct workplace *workplace, const struct given_array *arrays,
                              int count);
/* Waits until the device is open. The caller has yet to allocate `output_bytes`, and will want them
 * beside `input`: they are left free on a GPU, and refused if the host can never have them. */
status workplace_wait_for_device(struct workplace *workplace, const struct given_array *input,
                                 int64_t output_bytes);
/* Waits for the caller's stream, if any of the arrays is on a GPU. That must be the device, if
 * there is one. */
status workplace_wait_for_arrays(const struct workplace *workplace,
                                 const struct given_array *arrays, int count);

#endif
