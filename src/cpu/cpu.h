/* The CPU back end: FFTW, OpenMP and vectorised loops. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "core/device.h"
#include "core/observer.h"

/* Picks the widest instruction set that the processor has. The environment variable
 * RECON_MPI_ISA (avx512, avx2 or baseline) lowers that choice. */
status cpu_open(int threads, struct device **device);
/* A batch can take minutes. While `interrupter` asks to stop, passes, transforms and projectors end
 * at once, with values that mean nothing. So it suits only work that is then thrown away. */
void cpu_set_interrupter(struct device *device, const struct observer *interrupter);

/* For sizes alone: a device with one thread, which is not open. */
struct device cpu_for_sizes(void);

#endif
