#include "tomo/passes_run.h"

status passes_begin(struct device *device) {
    return device->backend->passes->begin(device);
}

status passes_finish(struct device *device, double *seconds) {
    double unwanted_seconds = 0;
    int64_t counts[COUNTERS] = {0};
    return device->backend->passes->finish(device, seconds ? seconds : &unwanted_seconds, counts);
}

status passes_copy(struct device *device, struct array target, struct array source,
                   double *seconds) {
    const status result = passes_begin(device);
    if (result)
        return result;
    device_copy(device, target, source);
    return passes_finish(device, seconds);
}
