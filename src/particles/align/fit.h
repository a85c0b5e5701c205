/* A Gauss-Newton step, as linear least squares. The image is fitted with a few functions: the
 * reference, and its derivatives by the pose. Their coefficients over the reference's are the step.
 */
#ifndef PARTICLES_ALIGN_FIT_H
#define PARTICLES_ALIGN_FIT_H

#include "core/portable.h"
#include "particles/unrolled.h"

#include <math.h>

enum { FIT_TERMS = 6 };

/* Products of the functions and, last, the image; only the lower triangle is used. */
struct fit {
    float products[FIT_TERMS + 1][FIT_TERMS + 1];
};

/* The correlation of the image with the reference. */
FORMULA float fit_score(const struct fit *fit) {
    const float norm = sqrtf(fit->products[0][0]) * sqrtf(fit->products[FIT_TERMS][FIT_TERMS]);
    return norm > 0 && norm < INFINITY ? fit->products[FIT_TERMS][0] / norm : 0.0F;
}

/* A function that is 0 everywhere gets the coefficient 0. False if the others are not independent,
 * or the image is not like the reference at all. */
FORMULA bool fit_solve(const struct fit *fit, double solution[FIT_TERMS]) {
    double m[FIT_TERMS][FIT_TERMS + 1];
    for (int i = 0; i < FIT_TERMS; i++) {
        for (int j = 0; j <= FIT_TERMS; j++)
            m[i][j] = j > i ? fit->products[j][i] : fit->products[i][j];
        m[i][i] = m[i][i] == 0 ? 1 : 1.0001 * m[i][i];
    }
    for (int pivot = 0; pivot < FIT_TERMS; pivot++) {
        if (!(m[pivot][pivot] > 0))
            return false;
        for (int i = 0; i < FIT_TERMS; i++) {
            const double factor = i == pivot ? 0 : m[i][pivot] / m[pivot][pivot];
            for (int j = pivot; j <= FIT_TERMS; j++)
                m[i][j] -= factor * m[pivot][j];
        }
    }
    for (int i = 0; i < FIT_TERMS; i++)
        solution[i] = m[i][FIT_TERMS] / m[i][i];
    return solution[0] > 0 && solution[0] < INFINITY;
}

#endif
