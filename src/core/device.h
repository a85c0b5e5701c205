/* Where a rank computes: a GPU or its own cores. The pipeline sees only this table. */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/status.h"

struct device;

/* A lane is one thread's way to the device: a pinned host buffer and the events of its copies.
 * The lane methods are NULL where the device computes in host memory. Any thread may call. */
struct device_methods {
    status (*allocate)(struct device *device, int64_t bytes, void **memory);
    void (*release)(struct device *device, void *memory, int64_t bytes);
    /* Makes the pool at least `count` lanes of `bytes` each, while no lane is in use. */
    status (*reserve_lanes)(struct device *device, int count, int64_t bytes);
    void *(*lane_buffer)(struct device *device, int lane);
    /* Each copy is over on return; `seconds` is the time it had the link to itself. */
    status (*upload)(struct device *device, int lane, void *target, int64_t bytes, double *seconds);
    status (*download)(struct device *device, int lane, const void *source, int64_t bytes,
                       double *seconds);
    void (*close)(struct device *device);
};

struct device {
    const struct device_methods *methods;
    char name[128];
    bool is_gpu;
    int index;                         /* among the GPUs that this rank sees */
    uint64_t identity;                 /* the same for all ranks on one physical GPU */
    int64_t memory_free, memory_total; /* a GPU's, when it was opened */
    int threads;                       /* host threads that it may use */
};

#endif
