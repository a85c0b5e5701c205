/* Fetches the few voxels that the preview and the count of grey levels need, from slices that
 * never reach the host as they are. Not collective. */
#ifndef RUN_ENGINE_GLIMPSE_H
#define RUN_ENGINE_GLIMPSE_H

#include "core/device.h"
#include "run/engine/levels/used_levels.h"
#include "run/engine/preview.h"

struct glimpse {
    struct preview *preview;    /* or NULL */
    struct used_levels *levels; /* or NULL */
    void *slice;                /* room for one, on the host */
};

/* `slices` are whole, and on the device. Adds the device's time to `seconds`. */
status glimpse_take(const struct glimpse *glimpse, struct device *device, struct array slices,
                    double *seconds);

#endif
