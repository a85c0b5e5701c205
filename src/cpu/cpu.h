/* The CPU back end: FFTW, OpenMP and vectorised loops. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "particles/align_backend.h"
#include "particles/backend.h"
#include "tomo/passes.h"

/* Picks the widest instruction set that the processor has. The environment variable
 * RECON_MPI_ISA (avx512, avx2 or baseline) lowers that choice. */
status cpu_open(int threads, struct device **device);

const struct tomo_backend *cpu_tomo_backend(void);
const struct passes *cpu_passes(void);
const struct map_backend *cpu_map_backend(void);
const struct align_backend *cpu_align_backend(void);

#endif
