#ifndef CPU_PARTICLES_REFINEMENT_H
#define CPU_PARTICLES_REFINEMENT_H

#include "particles/refine/backend.h"

extern const struct refine_backend cpu_refine;

#endif
