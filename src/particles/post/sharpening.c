#include "particles/post/sharpening.h"

#include "particles/post/fsc.h"

/* A fit that went on until the FSC reaches 0 would hang on the logarithm of a chance value. */
static double noise_level(const struct shell_sums *shell) {
    return fmin(1 / sqrt(shell->count), FSC_THRESHOLD);
}

int sharpening_weights(const struct shell_sums *shells, const double *fsc, int box,
                       float *weights) {
    memset(weights, 0, (size_t)(box / 2 + 1) * sizeof *weights);
    weights[0] = 1;
    int shell = 1;
    for (; shell <= box / 2 && fsc[shell] >= noise_level(&shells[shell]); shell++)
        weights[shell] = (float)sqrt(2 * fsc[shell] / (1 + fsc[shell]));
    return shell - 1;
}

double sharpening_slope(const struct shell_sums *shells, const float *weights,
                        struct range fitted) {
    double middle = 0;
    for (int64_t shell = fitted.start; shell < fitted.stop; shell++)
        middle += (double)(shell * shell) / (double)range_length(fitted);
    double rise = 0;
    double spread = 0;
    for (int64_t shell = fitted.start; shell < fitted.stop; shell++) {
        const double offset = (double)(shell * shell) - middle;
        rise += offset * log(weights[shell] * shells[shell].amplitude / shells[shell].count);
        spread += offset * offset;
    }
    return spread > 0 ? rise / spread : 0;
}
