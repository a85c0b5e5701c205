/* What lets one header compile both as C and as CUDA C++. */
#ifndef CORE_PORTABLE_H
#define CORE_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define C_DECLARATIONS_BEGIN extern "C" {
#define C_DECLARATIONS_END }
#else
#define C_DECLARATIONS_BEGIN
#define C_DECLARATIONS_END
#endif

/* A per-element formula that both back ends inline into their loops. */
#ifdef __CUDACC__
#define FORMULA static inline __host__ __device__
#else
#define FORMULA static inline __attribute__((always_inline, unused))
#endif

/* Before a short loop of a formula that a CPU should run as one vector, and not unroll. */
#ifdef __CUDACC__
#define VECTOR_LOOP
#else
#define VECTOR_LOOP _Pragma("omp simd")
#endif

/* Compiles a function's loops for AVX2 too; the loader picks the version, which
 * ThreadSanitizer does not survive. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
/* The same with fused multiply-adds, for loops that are bound by them. */
#define FUSED_CLONES __attribute__((target_clones("fma", "default")))
#else
#define VECTOR_CLONES
#define FUSED_CLONES
#endif

#define PI 3.14159265358979323846
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
