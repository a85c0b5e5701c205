/* Asks the C or CUDA compiler to unroll a loop. */
#ifndef PARTICLES_UNROLLED_H
#define PARTICLES_UNROLLED_H

/* Before a short loop whose indices must be constants, so that its arrays stay in registers. */
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

#endif
