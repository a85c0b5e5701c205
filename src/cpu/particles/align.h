/* Finding poses on the CPU. A thread takes a whole image at a time. */
#ifndef CPU_PARTICLES_ALIGN_H
#define CPU_PARTICLES_ALIGN_H

#include "particles/align/backend.h"

extern const struct align_backend cpu_align;

#endif
