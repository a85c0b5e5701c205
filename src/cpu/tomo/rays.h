/* The ray projector's loops. */
#ifndef CPU_TOMO_RAYS_H
#define CPU_TOMO_RAYS_H

#include "tomo/project/rays.h"

extern const struct ray_backend cpu_rays;

#endif
