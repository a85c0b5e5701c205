// The ray projector's adjoint for upright views.
#pragma once

#include "tomo/project/rays.h"

bool ray_gather_suits(const ray_job *job);
// The floats of scratch for boxes up to this one.
int64_t ray_gather_scratch(box projections);
void launch_ray_gather(cudaStream_t stream, const ray_job *job);
