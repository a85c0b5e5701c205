#ifndef CPU_PARTICLES_GLOBAL_SEARCH_H
#define CPU_PARTICLES_GLOBAL_SEARCH_H

#include "particles/global_search.h"

extern const struct global_backend cpu_global;

#endif
