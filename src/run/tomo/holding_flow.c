/* With nothing to prepare, a batch's raw rows go straight to the method. Otherwise the frames of a
 * band of rows come in loads, the preparer cleans and keeps them, and the method makes several
 * batches from the band. */
#include "run/tomo/tomo_flow.h"

static status plan_band(struct tomo_slices *slices, const struct band *before, struct band *band) {
    (void)before;
    band->input = tomo_slices_needs(slices, band->slices);
    if (slices->recipe->is_prepared)
        band->loads =
            (int)divide_up(range_length(tomo_band_time(slices, band)), slices->sizes.band.group);
    return STATUS_OK;
}

/* A band's first load also brings the flats and the darks. */
static struct load load_of(const struct tomo_slices *slices, const struct band *band, int number) {
    const struct range frames =
        range_group(tomo_band_time(slices, band), slices->sizes.band.group, number);
    const struct load load = tomo_band_load(slices, band, frames);
    return number == 0 ? load_with_calibration(load) : load;
}

static status prepare_load(struct tomo_slices *slices, const struct band *band, int number,
                           const struct array frames[ROLE_COUNT]) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    const struct range rows = band->input.rows;
    status result = passes->begin(preparer->device);
    if (result)
        return result;
    if (number == 0)
        preparer_calibrate(preparer, rows, frames);
    result = preparer_take(preparer, rows, tomo_band_time(slices, band), frames[ROLE_PROJECTION]);
    if (result)
        return result;
    return passes->finish(preparer->device, &slices->tally.prepare_seconds, slices->tally.counts);
}

static status remove_rings(struct tomo_slices *slices, const struct band *band) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    status result = passes->begin(preparer->device);
    if (!result)
        result = preparer_remove_rings(preparer, band->input.rows, tomo_band_time(slices, band));
    if (result)
        return result;
    return passes->finish(preparer->device, &slices->tally.rings_seconds, slices->tally.counts);
}

static status absorb(struct tomo_slices *slices, const struct band *band, int number,
                     const struct array frames[ROLE_COUNT]) {
    const status result = prepare_load(slices, band, number, frames);
    const bool is_last = number + 1 == band->loads;
    if (!result && is_last && slices->recipe->steps.ring_strength > 0)
        return remove_rings(slices, band);
    return result;
}

static void give_frames(const struct tomo_slices *slices, const struct band *band, const void *slot,
                        struct array frames[ROLE_COUNT]) {
    if (slices->recipe->is_prepared) {
        frames[ROLE_PROJECTION] =
            preparer_band(&slices->preparer, band->input.rows, tomo_band_time(slices, band));
    } else {
        const struct load load = load_of(slices, band, 0);
        load_frames(&load, slot, frames);
    }
}

const struct tomo_flow holding_flow = {
    .plan_band = plan_band, .load = load_of, .absorb = absorb, .give_frames = give_frames};
