#include "particles/post/fsc.h"

#include <assert.h>

static const double good_agreement = 0.8;
/* A mask carries true signal over this many shells into the randomised ones. */
enum { LEAKING_SHELLS = 2 };

static double correlation(const struct shell_sums *shell) {
    const double norm = sqrt(shell->first * shell->second);
    return norm > 0 ? shell->cross / norm : 0;
}

void fsc_of_shells(const struct shell_sums *shells, int box, double *fsc) {
    const int last = box / 2;
    assert(last >= 1);
    for (int shell = 0; shell <= last; shell++)
        fsc[shell] = correlation(&shells[shell]);
}

double fsc_crossing(const double *fsc, int box, double threshold) {
    const int last = box / 2;
    if (fsc[1] < threshold)
        return 0;
    for (int shell = 2; shell <= last; shell++)
        if (fsc[shell] < threshold)
            return shell - (threshold - fsc[shell]) / (fsc[shell - 1] - fsc[shell]);
    return last;
}

/* Maps fill only the sphere, which is half of the box, so half of their coefficients are
 * independent. Fisher's transform, atanh, makes the correlations nearly normal. */
double fsc_significance(const struct shell_sums *shells, double crossing, int order) {
    double samples = 0;
    double sum = 0;
    for (int shell = 1; shell <= (int)crossing; shell++) {
        const double independent = shells[shell].count / (2 * order);
        samples += independent;
        sum += independent * atanh(fmin(correlation(&shells[shell]), 0.99));
    }
    return samples > 0 ? sum / sqrt(samples) : 0;
}

int fsc_random_from(const double *unmasked, int box) {
    int shell = 1;
    while (shell <= box / 2 && unmasked[shell] >= good_agreement)
        shell++;
    return shell;
}

void fsc_correct(const struct masked_fsc *curves, double *corrected) {
    for (int shell = 0; shell <= curves->box / 2; shell++) {
        const double masked = curves->masked[shell];
        const double random = curves->random[shell];
        if (shell < curves->random_from + LEAKING_SHELLS)
            corrected[shell] = masked;
        else if (random < 1)
            corrected[shell] = fmax(-1, (masked - random) / (1 - random));
        else
            corrected[shell] = 0;
    }
    corrected[0] = 1; /* the masked means may differ in sign */
}

double fsc_of_mask(const struct masked_fsc *curves, double crossing) {
    const int first = (int)larger(curves->random_from + LEAKING_SHELLS, (int)crossing - 1);
    const int last = (int)smaller(first + 3, curves->box / 2);
    double mean = 0;
    for (int shell = first; shell <= last; shell++)
        mean += curves->random[shell] / (last - first + 1);
    return mean;
}

/* The power that the halves share in some shells, in standard deviations of the unmasked sums.
 * For random phases, a shell's sum has the variance `products`, times the dependent copies. */
struct shared_power {
    double seen;    /* without the mask */
    double claimed; /* by the corrected curve */
};

static struct shared_power shared_power(const struct shell_sums *unmasked,
                                        const struct shell_sums *masked, const double *corrected,
                                        struct range shells, int order) {
    struct shared_power power = {0};
    for (int64_t shell = shells.start; shell < shells.stop; shell++) {
        const double deviation =
            sqrt(2.0 * order * unmasked[shell].products * (double)range_length(shells));
        power.seen += unmasked[shell].cross / deviation;
        power.claimed +=
            corrected[shell] * sqrt(masked[shell].first * masked[shell].second) / deviation;
    }
    return power;
}

bool fsc_is_borne_out(const struct shell_sums *unmasked, const struct shell_sums *masked,
                      const double *corrected, int box, int order) {
    double fsc[MOST_SHELLS];
    fsc_of_shells(unmasked, box, fsc);
    struct range gained = {.start = (int)fsc_crossing(fsc, box, FSC_THRESHOLD) + 1 + LEAKING_SHELLS,
                           .stop = (int)fsc_crossing(corrected, box, FSC_THRESHOLD) + 1};
    const struct shared_power all = shared_power(unmasked, masked, corrected, gained, order);
    if (all.claimed > 2 * all.seen && all.claimed > all.seen + 4)
        return false;
    /* A mask of a few voxels claims too little power to be caught so, but its curve never falls. */
    gained.start = (gained.start + gained.stop) / 2;
    if (gained.stop <= box / 2 || range_length(gained) < 3)
        return true;
    return shared_power(unmasked, masked, corrected, gained, order).seen > 2;
}
