/* With nothing to prepare, a batch's raw rows go straight to the method. Otherwise the frames of a
 * band of rows come in loads, the preparer cleans and keeps them, and the method makes several
 * batches from the band.
 *
 * Where a slice needs several rows, a band shares some with the one before. Given the memory, the
 * method works on a copy of the band, in which those are kept, and only the others are read. */
#include "run/tomo/tomo_flow.h"

static bool goes_on_from(const struct tomo_slices *slices, const struct band *before,
                         const struct band *band) {
    const struct range old = before->input.rows;
    const struct range rows = band->input.rows;
    return tomo_band_time(slices, before).start == tomo_band_time(slices, band).start &&
           old.start <= rows.start && rows.start < old.stop && old.stop <= rows.stop;
}

static status plan_band(struct tomo_slices *slices, const struct band *before, struct band *band) {
    band->input = tomo_slices_needs(slices, band->slices);
    band->new_rows = band->input.rows;
    if (slices->sizes.keeps_rows && before && goes_on_from(slices, before, band))
        band->new_rows.start = before->input.rows.stop;
    const int64_t frames = range_length(tomo_band_time(slices, band));
    if (range_length(band->new_rows) == 0)
        band->loads = 1;
    else if (slices->recipe->is_prepared)
        band->loads = (int)divide_up(frames, slices->sizes.method.band.group);
    return STATUS_OK;
}

/* A band's first load also brings the flats and the darks. */
static struct load load_of(const struct tomo_slices *slices, const struct band *band, int number) {
    if (range_length(band->new_rows) == 0)
        return tomo_load(slices, band->new_rows, (struct range){0, 0});
    const struct range frames =
        range_group(tomo_band_time(slices, band), slices->sizes.method.band.group, number);
    const struct load load = tomo_load(slices, band->new_rows, frames);
    return number == 0 ? load_with_calibration(load) : load;
}

/* Moves the rows that stay to their places in the new band, by way of the preparer's memory. */
static void keep_rows(struct tomo_slices *slices, const struct band *band) {
    struct preparer *preparer = &slices->preparer;
    const struct range rows = {band->input.rows.start, band->new_rows.start};
    const struct array between = preparer_band(preparer, rows, tomo_band_time(slices, band));
    struct box box = between.box;
    box.rows = band->input.rows;
    if (range_length(rows) > 0)
        device_copy(preparer->device, between, array_rows(slices->kept, rows));
    slices->kept = array_dense(slices->kept.data, SAMPLE_FLOAT32, box);
    device_copy(preparer->device, slices->kept, between);
}

static status prepare_load(struct tomo_slices *slices, const struct band *band, int number,
                           const struct array frames[ROLE_COUNT]) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    const struct range rows = band->new_rows;
    status result = passes->begin(preparer->device);
    if (result)
        return result;
    if (number == 0 && slices->sizes.keeps_rows)
        keep_rows(slices, band);
    if (number == 0 && range_length(rows) > 0)
        preparer_calibrate(preparer, rows, frames);
    if (range_length(rows) > 0)
        result =
            preparer_take(preparer, rows, tomo_band_time(slices, band), frames[ROLE_PROJECTION]);
    if (result)
        return result;
    return passes->finish(preparer->device, &slices->tally.prepare_seconds, slices->tally.counts);
}

static status remove_rings(struct tomo_slices *slices, const struct band *band) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    status result = passes->begin(preparer->device);
    if (!result)
        result = preparer_remove_rings(preparer, band->new_rows, tomo_band_time(slices, band));
    if (result)
        return result;
    return passes->finish(preparer->device, &slices->tally.rings_seconds, slices->tally.counts);
}

static status add_new_rows(struct tomo_slices *slices, const struct band *band) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    const status result = passes->begin(preparer->device);
    if (result)
        return result;
    device_copy(preparer->device, slices->kept,
                preparer_band(preparer, band->new_rows, tomo_band_time(slices, band)));
    return passes->finish(preparer->device, &slices->tally.prepare_seconds, slices->tally.counts);
}

static status absorb(struct tomo_slices *slices, const struct band *band, int number,
                     const struct array frames[ROLE_COUNT]) {
    status result = prepare_load(slices, band, number, frames);
    if (number + 1 < band->loads || range_length(band->new_rows) == 0)
        return result;
    if (!result && slices->recipe->steps.ring_strength > 0)
        result = remove_rings(slices, band);
    if (!result && slices->sizes.keeps_rows)
        result = add_new_rows(slices, band);
    return result;
}

static status give_frames(const struct tomo_slices *slices, const struct band *band,
                          const void *slot, struct array frames[ROLE_COUNT]) {
    if (slices->sizes.keeps_rows) {
        frames[ROLE_PROJECTION] = slices->kept;
    } else if (slices->recipe->is_prepared) {
        frames[ROLE_PROJECTION] =
            preparer_band(&slices->preparer, band->input.rows, tomo_band_time(slices, band));
    } else {
        const struct load load = load_of(slices, band, 0);
        return tomo_input_frames(slices->input, tomo_slices_device(slices), &load, slot, true,
                                 frames);
    }
    return STATUS_OK;
}

const struct tomo_flow holding_flow = {
    .plan_band = plan_band, .load = load_of, .absorb = absorb, .give_frames = give_frames};
