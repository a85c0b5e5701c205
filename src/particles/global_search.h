/* The global search: every image, at every shift, against every projection, as one matrix product.
 *
 * Images and projections are lists of Fourier samples at the same frequencies. With X an image's
 * transform, C its CTF and σ² the variance of the noise in each of X's two parts, the caller gives
 *
 *     values = C·X/σ²      weights = C²/σ²
 *
 * and the score of the projection P at the origin o is the logarithm of its likelihood, less what
 * is the same for all poses:
 *
 *     Σ Re(values · exp(−2πi·k·o) · conj(P))  −  ½ Σ weights·|P|²  +  the origin's prior
 *
 * A GPU ranks the projections in half precision, on its tensor cores. The scores that are returned
 * are in single precision on every back end. The scales of the images and projections are free. */
#ifndef PARTICLES_GLOBAL_SEARCH_H
#define PARTICLES_GLOBAL_SEARCH_H

#include "core/device.h"
#include "particles/optics.h"

#include <float.h>

enum { GLOBAL_MOST_KEPT = 256 };

struct global_shape {
    int samples;     /* of an image, and of a projection */
    int shifts;      /* the origins that are tried */
    int projections; /* each in-plane angle is a projection of its own */
    int batch;       /* the most images in one call */
    int kept;        /* projections for each image; at most `projections` and GLOBAL_MOST_KEPT */
};

/* An origin to try, with the sign of `struct particle`'s. */
struct global_shift {
    float x, y;  /* in widths of the map: pixels/box */
    float prior; /* a finite logarithm; 0 for none */
};

/* On the host; the plan copies them. */
struct global_grid {
    const struct frequency *frequencies; /* one for each sample, from one half of the plane */
    const struct global_shift *shifts;
};

struct global_candidate {
    int32_t projection;
    int32_t shift; /* its best */
    float score;   /* at that shift */
};

/* All on the device. */
struct global_batch {
    int count;
    const struct complex32 *values; /* [image][sample] */
    const float *weights;           /* [image][sample]; NULL leaves their term out */

    struct global_candidate *candidates; /* [image][kept], the best first */
    float *scores;                       /* [image][kept][shift], of those candidates; or NULL */
};

/* The calls are queued in order with the passes, so a failure may show only at the next wait. An
 * image that is not finite gets valid projections and shifts, with scores that mean nothing. */
struct global_backend {
    int64_t (*workspace_bytes)(const struct device *device, const struct global_shape *shape);
    /* Destroy the plan even after failure. */
    status (*plan)(struct device *device, const struct global_shape *shape,
                   const struct global_grid *grid, void **plan);
    /* [projection][sample], on the device. They must stay as they are while they are searched. */
    status (*set_projections)(void *plan, const struct complex32 *projections);
    status (*search)(void *plan, const struct global_batch *batch);
    /* NULL is ignored. */
    void (*destroy)(void *plan);
};

FORMULA bool global_shape_is_valid(const struct global_shape *shape) {
    return shape->samples > 0 && shape->shifts > 0 && shape->batch > 0 && shape->kept > 0 &&
           shape->kept <= shape->projections && shape->kept <= GLOBAL_MOST_KEPT;
}

/* A projection at the first of its best shifts. Scores that are NaN count as the lowest. */
FORMULA struct global_candidate global_candidate_of(int projection, const float *scores,
                                                    int shifts) {
    struct global_candidate best = {.projection = projection, .shift = 0, .score = -FLT_MAX};
    for (int shift = 0; shift < shifts; shift++) {
        if (scores[shift] > best.score) {
            best.shift = shift;
            best.score = scores[shift];
        }
    }
    return best;
}

/* What moves an image's sample back from the origin `shift`. */
FORMULA struct complex32 global_shift_phase(struct frequency at, struct global_shift shift) {
    return turned_by(-(at.x * shift.x + at.y * shift.y));
}

#endif
