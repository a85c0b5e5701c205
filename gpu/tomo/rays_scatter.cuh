// The ray projector's adjoint for any views.
#pragma once

#include "gpu/runtime/device.cuh"
#include "tomo/project/rays.h"

// Queues the work on the compute stream.
void launch_ray_scatter(const gpu_device *gpu, const ray_job *job);
