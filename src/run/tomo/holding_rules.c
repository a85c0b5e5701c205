/* A holding method's memory goes to the rows of all frames, so its bands are thin: just thick
 * enough that the rows around them do not matter. */
#include "run/tomo/size_rules.h"

static int64_t most_rows(const struct tomo_work *work, int64_t slices) {
    return work_most_rows(work, slices, 1);
}

static void set_band(const struct tomo_work *work, int64_t slices, struct method_sizes *sizes) {
    sizes->band_slices = slices;
    sizes->band.rows = most_rows(work, slices);
}

/* The binned rows that a band depends on, on each side of its own. */
static int64_t margin_of(const struct tomo_work *work) {
    const struct preparation *steps = &work->recipe->steps;
    return preparation_margin(steps) / steps->row_bin + most_rows(work, 1) / 2;
}

/* As in a sweep, whose slices all come from the same rows. */
static bool band_is_free(const struct tomo_work *work, struct method_sizes sizes) {
    return work->recipe->is_prepared && sizes.band.rows == most_rows(work, 1);
}

static struct tomo_sizes best(const struct tomo_work *work, int64_t own_slices) {
    const struct tuning *tuning = &work->device->backend->tuning;
    const int64_t margin = margin_of(work);
    struct method_sizes sizes = {.band = {.frames = work->frames, .group = work->frames},
                                 .batch_slices = work_best_batch(work, own_slices)};
    set_band(work, own_slices, &sizes);
    /* A band of four margins works on each row one and a half times. */
    if (!band_is_free(work, sizes))
        set_band(work, smaller(own_slices, round_up(larger(1, 4 * margin), sizes.batch_slices)),
                 &sizes);
    if (work->recipe->is_prepared) {
        /* Frames that go straight to the band take no room besides, and the more of them are read
         * ahead, the better. */
        const bool needs_room =
            margin > 0 || work->recipe->steps.bin > 1 || work_method_bytes(work, sizes).band > 0;
        sizes.band.group = work_group_of(
            work, sizes.band, needs_room ? tuning->load_pixels : tuning->straight_pixels);
    }
    const bool bands_overlap = sizes.band_slices < own_slices && most_rows(work, 1) > 1;
    return (struct tomo_sizes){.method = sizes,
                               .output_slots = tuning->output_slots,
                               .keeps_frames = true,
                               .keeps_rows = work->recipe->is_prepared && bands_overlap};
}

static bool shrink(const struct tomo_work *work, int64_t own_slices, int64_t room,
                   struct tomo_sizes *all) {
    (void)own_slices;
    struct method_sizes *sizes = &all->method;
    const bool batch_can_shrink = sizes->batch_slices > 2;
    const bool group_can_shrink = work->recipe->is_prepared && sizes->band.group > 2;
    const bool keeps_band = band_is_free(work, *sizes);
    const bool band_can_shrink = sizes->band_slices > sizes->batch_slices && !keeps_band;
    const bool batch_is_cheap = work_method_bytes(work, *sizes).batch < room / 4;
    const bool group_is_cheap = work_group_bytes(work, sizes->band) <= room / 4;

    if (all->output_slots > 2) {
        all->output_slots = 2;
    } else if (all->keeps_rows) {
        all->keeps_rows = false;
    } else if (group_can_shrink && (!group_is_cheap || !batch_can_shrink)) {
        sizes->band.group = round_up(sizes->band.group / 2, 2);
    } else if (band_can_shrink && (batch_is_cheap || !batch_can_shrink)) {
        set_band(work, larger(sizes->batch_slices, sizes->band_slices * 3 / 4 / 2 * 2), sizes);
    } else if (batch_can_shrink) {
        sizes->batch_slices = (sizes->batch_slices - 1) / 2 * 2;
        if (!band_can_shrink && !keeps_band)
            set_band(work, sizes->batch_slices, sizes);
    } else {
        return false;
    }
    return true;
}

/* Each run of the sample brings its margins with it. */
static int sample_runs(const struct tomo_work *work) {
    return margin_of(work) > 16 ? 4 : 16;
}

const struct size_rules holding_rules = {
    .best = best, .shrink = shrink, .sample_runs = sample_runs};
