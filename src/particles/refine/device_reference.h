/* The padded and filtered transforms of both halves' references, on the device. */
#ifndef PARTICLES_REFINE_DEVICE_REFERENCE_H
#define PARTICLES_REFINE_DEVICE_REFERENCE_H

#include "particles/refine/reference.h"

struct device_reference {
    struct device *device;
    struct padded_map maps[2];
    char *block;
    int64_t bytes;
};

int64_t reference_device_bytes(int box);
/* Unload it even after failure; a zeroed one can be unloaded too. */
status reference_load(struct device *device, const struct reference *reference,
                      struct device_reference *loaded);
void reference_unload(struct device_reference *loaded);

#endif
