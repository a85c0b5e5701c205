/* An open CPU device. */
#ifndef CPU_DEVICE_H
#define CPU_DEVICE_H

#include "core/device.h"
#include "tomo/cone_passes.h"

struct cpu_device {
    struct device base;
    const struct tomo_loops *tomo_loops;
    double began;             /* the passes' clock */
    int64_t counts[COUNTERS]; /* and their counters */
};

static inline struct cpu_device *cpu_of(struct device *device) {
    return (struct cpu_device *)device;
}

void cpu_project_cone(struct device *device, const struct cone_projection *job);

#endif
