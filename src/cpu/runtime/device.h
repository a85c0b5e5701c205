/* An open CPU device. */
#ifndef CPU_RUNTIME_DEVICE_H
#define CPU_RUNTIME_DEVICE_H

#include "core/device.h"
#include "core/observer.h"
#include "tomo/passes.h"

struct cpu_device {
    struct device base;
    const struct tomo_loops *tomo_loops;
    const struct observer *interrupter; /* or NULL */
    double began;                       /* the passes' clock */
    int64_t counts[COUNTERS];           /* and their counters */
};

static inline struct cpu_device *cpu_of(struct device *device) {
    return (struct cpu_device *)device;
}

/* Each turn of a long loop asks, and does nothing if so. */
static inline bool cpu_is_interrupted(const struct device *device) {
    const struct observer *interrupter = ((const struct cpu_device *)device)->interrupter;
    return interrupter && stop_is_requested(interrupter);
}

#endif
