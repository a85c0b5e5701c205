// Back-projection by projection matrices.
#pragma once

#include "core/device.h"
#include "tomo/analytic/direct_passes.h"

// Queues the work on the compute stream.
void launch_direct(device *base, const direct_projection *job);
