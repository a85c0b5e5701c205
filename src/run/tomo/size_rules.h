/* How sizes are chosen: there is one set of rules for holding methods, and one for summing ones.
 * Slices and frames travel in pairs, so the sizes stay even. */
#ifndef RUN_TOMO_SIZE_RULES_H
#define RUN_TOMO_SIZE_RULES_H

#include "run/tomo/tomo_input.h"
#include "run/tomo/tomo_sizes.h"

struct size_rules {
    /* What is quickest, given the memory. */
    struct tomo_sizes (*best)(const struct tomo_work *work, int64_t own_slices);
    /* Gives up what costs least. False if nothing is left to give up. */
    bool (*shrink)(const struct tomo_work *work, int64_t own_slices, int64_t room,
                   struct tomo_sizes *sizes);
    /* From how many places the slices should come that choose a range for integers. */
    int (*sample_runs)(const struct tomo_work *work);
};

extern const struct size_rules holding_rules, summing_rules;

/* For the rules. */

static inline struct box work_needs(const struct tomo_work *work, struct range slices) {
    return work->method.kind->needs(work->method.self, tomo_voxels_of(work->recipe, slices));
}

static inline struct method_bytes work_method_bytes(const struct tomo_work *work,
                                                    struct method_sizes sizes) {
    return work->method.kind->bytes(work->method.self, work->device, sizes);
}

static inline int work_best_batch(const struct tomo_work *work, int64_t own_slices) {
    return (int)smaller(own_slices,
                        work->method.kind->best_slices(work->method.self, work->device));
}

/* The most binned rows that so many slices need, wherever they lie. With a `step` above 1 the
 * method is asked about fewer and longer runs, of which one holds any band. */
int64_t work_most_rows(const struct tomo_work *work, int64_t slices, int64_t step);
/* With the flats and the darks. */
struct load work_largest_load(const struct tomo_work *work, struct band_sizes band);
/* The group of frames that has about so many pixels. */
int64_t work_group_of(const struct tomo_work *work, struct band_sizes band, int64_t pixels);
/* About what the steps and the input slots take for a group. */
int64_t work_group_bytes(const struct tomo_work *work, struct band_sizes band);

#endif
