/* Back-projection by projection matrices. */
#ifndef CPU_TOMO_DIRECT_H
#define CPU_TOMO_DIRECT_H

#include "core/device.h"
#include "tomo/analytic/direct_passes.h"

void cpu_project_direct(struct device *device, const struct direct_projection *job);

#endif
