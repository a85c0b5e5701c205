#include "particles/post/sharpening.h"

static const double least_fsc = 1e-4;

int sharpening_weights(const double *fsc, int box, float *weights) {
    memset(weights, 0, (size_t)(box / 2 + 1) * sizeof *weights);
    weights[0] = 1;
    int shell = 1;
    for (; shell <= box / 2 && fsc[shell] >= least_fsc; shell++)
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
