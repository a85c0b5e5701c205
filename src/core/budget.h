/* The memory that a rank may still take, on the host and on its device. Whatever is large and lives
 * while other sizes are chosen is taken from the one budget, so that the sum stays within --memory.
 * Buffers that live only within one step are just sized by what is left. */
#ifndef CORE_BUDGET_H
#define CORE_BUDGET_H

#include "core/device.h"

/* Bytes. Where the device computes in host memory, both count against the host's. */
struct need {
    int64_t host, device;
};

struct budget {
    struct need allowed, taken;
    const struct device *device; /* NULL until it is open */
    int sharers;                 /* ranks on that device, this one included */
    bool device_is_limited;      /* by the user, and not by what is free */
};

struct budget budget_open(int64_t host_bytes);
/* Adds this rank's share of a device that has been opened. */
void budget_add_device(struct budget *budget, const struct device *device, int sharers);
/* Allows no more than so many bytes of a device's own memory. */
void budget_limit_device(struct budget *budget, int64_t bytes);

/* What is not yet taken. */
int64_t budget_host_left(const struct budget *budget);
int64_t budget_device_left(const struct budget *budget);

bool budget_fits(const struct budget *budget, struct need need);
/* Fails, with advice, unless it fits. `what` names it for the message, as in "a box of 800".
 * The message counts what is already taken, so that it names a --memory that would do. */
status budget_check(const struct budget *budget, struct need need, const char *what);
/* The same for the smallest batch of a job. On the host that may exceed the budget a little, and
 * then counts with the program's own overhead. */
status budget_check_smallest(const struct budget *budget, int64_t device_bytes);

void budget_take(struct budget *budget, struct need need);
void budget_give_back(struct budget *budget, struct need need);

#endif
