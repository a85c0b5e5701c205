// The adjoint of the ray projector, as struct ray_backend describes it.
#pragma once

#include "tomo/project/rays.h"

int64_t ray_adjoint_scratch(box projections);
void launch_ray_adjoint(device *base, const ray_job *job);
