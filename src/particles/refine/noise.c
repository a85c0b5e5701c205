#include "particles/refine/noise.h"

#include "core/memory.h"

#include <stdlib.h>

/* A group's spectrum leans on that of all groups, and an image's level on 1, as if so many samples
 * had shown those. */
static const double samples_of_all = 10, samples_of_level = 100;
/* Simulated images may have no noise. It is taken as at least these shares of their power in its
 * shell, and in their strongest shell. */
static const double least_share = 0.01, least_share_of_strongest = 1e-8;

status noise_create(const struct particle_set *set, const struct sample_list *samples,
                    struct noise *noise) {
    *noise = (struct noise){
        .groups = set->group_count, .shells = samples->shells, .map_shells = set->box / 2 + 2};
    noise->totals = memory_zeroed(noise_length(noise), sizeof *noise->totals);
    noise->floors = memory_zeroed(noise_length(noise), sizeof *noise->floors);
    noise->precisions = memory_zeroed(noise_length(noise), sizeof *noise->precisions);
    noise->usual = memory_zeroed(noise->map_shells, sizeof *noise->usual);
    if (!noise->totals || !noise->floors || !noise->precisions || !noise->usual)
        return fail_memory("the noise's spectra");
    return STATUS_OK;
}

void noise_destroy(struct noise *noise) {
    free(noise->totals);
    free(noise->floors);
    free(noise->precisions);
    free(noise->usual);
}

struct image_misfit noise_misfit(const struct noise *noise, int group,
                                 const struct ring_sums *rings, int shells) {
    const float *precisions = noise->precisions + (int64_t)group * noise->shells;
    double whitened = 0;
    double count = 0;
    for (int shell = 1; shell < shells; shell++) {
        whitened += (double)rings[shell].misfit * precisions[shell];
        count += rings[shell].count;
    }
    return (struct image_misfit){.whitened = whitened,
                                 .level = (whitened / 2 + samples_of_level) /
                                          (count + samples_of_level)};
}

void noise_add(struct noise *noise, int group, const struct ring_sums *rings, int shells,
               double level) {
    struct ring_totals *totals = noise->totals + (int64_t)group * noise->shells;
    for (int shell = 0; shell < shells; shell++) {
        totals[shell].misfit += rings[shell].misfit / level;
        totals[shell].count += rings[shell].count;
        totals[shell].mean += rings[shell].mean;
        totals[shell].weight += rings[shell].weight;
    }
}

static struct ring_totals of_all_groups(const struct noise *noise, int shell) {
    struct ring_totals all = {0};
    for (int64_t place = shell; place < noise_length(noise); place += noise->shells) {
        all.misfit += noise->totals[place].misfit;
        all.count += noise->totals[place].count;
    }
    return all;
}

static double variance_of(struct ring_totals totals) {
    return totals.count > 0 ? totals.misfit / (2 * totals.count) : 0;
}

/* Gives the usual variance, which is the one that the mean precision stands for. */
static double estimate_shell(struct noise *noise, int shell, double least, bool is_first) {
    const struct ring_totals all = of_all_groups(noise, shell);
    double mean_precision = 0;
    for (int64_t place = shell; place < noise_length(noise); place += noise->shells) {
        const struct ring_totals own = noise->totals[place];
        const double trust = own.count / (own.count + samples_of_all);
        const double variance = pow(fmax(variance_of(own), least), trust) *
                                pow(fmax(variance_of(all), least), 1 - trust);
        if (is_first)
            noise->floors[place] = (float)fmax(least_share * variance, least);
        noise->precisions[place] = (float)(1 / fmax(variance, noise->floors[place]));
        mean_precision += noise->precisions[place] * own.count / all.count;
    }
    return 1 / mean_precision;
}

void noise_estimate(struct noise *noise, bool is_first) {
    double least = 1e-30;
    for (int shell = 1; shell < noise->shells && is_first; shell++)
        least = fmax(least, least_share_of_strongest * variance_of(of_all_groups(noise, shell)));
    for (int shell = 1; shell < noise->shells; shell++) {
        if (of_all_groups(noise, shell).count == 0)
            continue;
        const double usual = estimate_shell(noise, shell, least, is_first);
        /* Until they have their own, the further shells take this one's. */
        for (int later = shell; later < noise->map_shells && (is_first || later == shell); later++)
            noise->usual[later] = (float)usual;
    }
    /* The images' mean level is not compared, but it is inserted. */
    noise->usual[0] = noise->usual[1];
    for (int64_t place = 0; place < noise_length(noise); place += noise->shells)
        noise->precisions[place] = noise->precisions[place + 1];
}

void noise_clear_totals(struct noise *noise) {
    memset(noise->totals, 0, (size_t)noise_length(noise) * sizeof *noise->totals);
}
