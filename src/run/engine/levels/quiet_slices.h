/* Notices the slices for which the steps of --compress noise are too coarse. The step comes from a
 * sample of the slices, so a few rows of every slice are measured before they are rounded. */
#ifndef RUN_ENGINE_LEVELS_QUIET_SLICES_H
#define RUN_ENGINE_LEVELS_QUIET_SLICES_H

#include "core/data/volume.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/observer.h"
#include "mpi/ranks.h"

struct quiet_slices {
    int64_t count, first, last;
    double least_noise;
    struct scratch rows; /* on the host */
};

void quiet_slices_start(struct quiet_slices *quiet);
void quiet_slices_free(struct quiet_slices *quiet);

/* `slices` are whole, in floats, and on the device. Adds the device's time to `seconds`. */
status quiet_slices_note(struct quiet_slices *quiet, const struct volume *volume,
                         struct device *device, struct array slices, double *seconds);
/* Collective. A resumed job has not seen all slices. */
void quiet_slices_warn(struct observer *observer, const struct ranks *ranks,
                       struct quiet_slices *quiet, const struct volume *volume, bool is_resumed);

#endif
