#include "tomo/check/harmonics.h"

#include "core/portable.h"

#include <assert.h>
#include <math.h>

/* With less than this share of it left, a function is one of those before it, as on a short arc. */
static const float least_novelty = 1e-3F;

VECTOR_CLONES static void remove_functions(const struct harmonics *harmonics, int count,
                                           float *values) {
    for (int i = 0; i < count; i++) {
        const float *function = harmonics->functions[i];
        const float share = dot_product(function, values, harmonics->angles);
        add_multiple(values, function, -share, harmonics->angles);
    }
}

/* Adds a function to the first `count`, by Gram and Schmidt's method, and gives their new number.
 */
static int add_function(struct harmonics *harmonics, int count, const double *values) {
    const int angles = harmonics->angles;
    float *function = harmonics->functions[count];
    for (int i = 0; i < angles; i++)
        function[i] = (float)values[i];
    remove_functions(harmonics, count, function);
    /* Where much has cancelled, rounding has left some of the others behind. */
    if (dot_product(function, function, angles) < 0.1F * (float)angles)
        remove_functions(harmonics, count, function);
    const float length = sqrtf(dot_product(function, function, angles));
    if (length < least_novelty * sqrtf((float)angles))
        return count;
    for (int i = 0; i < angles; i++)
        function[i] /= length;
    return count + 1;
}

void harmonics_make(const double *angles, int count, int parity, int most_order,
                    struct harmonics *harmonics) {
    assert(count <= HARMONICS_MOST_ANGLES && most_order <= HARMONICS_MOST_ORDER);
    double first_cosines[HARMONICS_MOST_ANGLES], first_sines[HARMONICS_MOST_ANGLES];
    double cosines[HARMONICS_MOST_ANGLES] = {0}, sines[HARMONICS_MOST_ANGLES] = {0};
    for (int i = 0; i < count; i++) {
        first_cosines[i] = cos(angles[i]);
        first_sines[i] = sin(angles[i]);
        cosines[i] = 1;
    }
    harmonics->angles = count;
    int functions = harmonics->counts[0] = add_function(harmonics, 0, cosines);
    for (int order = 1; order <= most_order; order++) {
        for (int i = 0; i < count; i++) {
            const double cosine = cosines[i] * first_cosines[i] - sines[i] * first_sines[i];
            sines[i] = sines[i] * first_cosines[i] + cosines[i] * first_sines[i];
            cosines[i] = cosine;
        }
        if (order % 2 == parity) {
            functions = add_function(harmonics, functions, cosines);
            functions = add_function(harmonics, functions, sines);
        }
        harmonics->counts[order] = functions;
    }
}

int harmonics_remove(const struct harmonics *harmonics, int order, float *values) {
    remove_functions(harmonics, harmonics->counts[order], values);
    return harmonics->angles - harmonics->counts[order];
}
