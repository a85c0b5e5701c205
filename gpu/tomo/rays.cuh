// The ray projector's kernels.
#pragma once

#include "tomo/project/rays.h"

extern const ray_backend gpu_rays;
