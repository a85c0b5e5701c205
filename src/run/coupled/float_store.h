/* Room for floats that the device works on: in its own memory if they fit, and else further away.
 * device_copy reaches all three places. No call is collective. */
#ifndef RUN_COUPLED_FLOAT_STORE_H
#define RUN_COUPLED_FLOAT_STORE_H

#include "core/device.h"

enum home { HOME_DEVICE, HOME_HOST, HOME_SCRATCH };

struct float_store {
    enum home home;
    struct array array; /* dense */
};

/* Destroy it even after failure. */
status float_store_create(struct device *device, enum home home, const char *scratch_folder,
                          struct box box, struct float_store *store);
/* A zeroed one is ignored. */
void float_store_destroy(struct device *device, struct float_store *store);

/* After a copy: lets the pages of a scratch file leave this rank's memory. */
void float_store_rest(const struct float_store *store);

#endif
