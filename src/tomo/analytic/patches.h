/* Covers the Fourier grid with patches that overlap, so that the kernel of every polar sample lies
 * wholly in one of them. A back end picks their shape, loads a patch, and interpolates its samples.
 * That is the transpose of gathering (tiles.h), and no two threads ever write one sample. */
#ifndef TOMO_ANALYTIC_PATCHES_H
#define TOMO_ANALYTIC_PATCHES_H

#include "tomo/analytic/geometry.h"

C_DECLARATIONS_BEGIN

enum { PATCH_OVERLAP = KERNEL_WIDTH - 1 };

struct patch {
    int32_t u, v;          /* its first cell, counted from frequency 0; beyond ±grid/2 it wraps */
    uint32_t first, count; /* of its samples among the places */
};

struct patch_shape {
    int columns, rows;     /* cells along u and along v, with the overlap */
    uint32_t most_samples; /* a patch with more is listed several times */
};

struct patchwork {
    struct patch *patches; /* those that have samples, strip by strip */
    int32_t patch_count, strip_count;
    int32_t *strip_starts; /* the first patch of each strip, and then patch_count */
    uint32_t *places;      /* of the samples in the spectra: view·padded + padded/2 + frequency */
};

/* Where the sample of frequency k lies along one side of its patch, which has `cells` from `first`
 * on. The limits undo rounding, which could take the kernel over the edge. */
FORMULA float patch_position(int k, float step, int first, int cells) {
#ifdef __CUDA_ARCH__
    const float position = fmaf((float)k, step, (float)-first);
#else
    const float position = (float)((double)k * step - first);
#endif
    return confined(position, KERNEL_RADIUS - 0.999999F, (float)cells - KERNEL_RADIUS);
}

static inline int64_t patchwork_samples(const struct tomo_geometry *geometry) {
    return (int64_t)geometry->view_count * (2 * geometry->highest + 1);
}

/* No less than its lists take. */
int64_t patchwork_bytes(const struct tomo_geometry *geometry, struct patch_shape shape);
/* Destroy it even after failure. */
status patchwork_create(const struct tomo_geometry *geometry, struct patch_shape shape,
                        struct patchwork *patchwork);
void patchwork_destroy(struct patchwork *patchwork);

C_DECLARATIONS_END
#endif
