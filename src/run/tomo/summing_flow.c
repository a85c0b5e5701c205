/* The frames that a band needs come in loads, each of which is prepared, handed to the method and
 * forgotten. So a band has three kinds of load, in this order:
 *
 *   - one to calibrate its rows, with the flats, the darks and the time's first projections;
 *   - with --rings, all projections of the time, in which the stripes are found;
 *   - the projections that the method takes.
 *
 * The first two do not depend on which frames the band needs, so a projection is the same in any
 * band. They are not repeated for a band with the rows and the time of the one before. */
#include "run/tomo/tomo_flow.h"

static bool has_new_rows(const struct band *band) {
    return range_length(band->new_rows) > 0;
}

static int stripe_loads(const struct tomo_slices *slices, const struct band *band) {
    const int64_t frames = range_length(tomo_band_time(slices, band));
    const bool is_wanted = has_new_rows(band) && preparer_finds_rings(&slices->preparer, frames);
    return is_wanted ? (int)divide_up(frames, slices->sizes.method.band.group) : 0;
}

/* Among the scan's. Frames are cleaned in pairs, which must be the same for every band. */
static struct range paired_frames(const struct tomo_slices *slices, const struct band *band) {
    const struct range all = tomo_band_time(slices, band);
    const struct range needed = band->input.frames;
    return range_overlap(all, (struct range){all.start + needed.start / 2 * 2,
                                             all.start + round_up(needed.stop, 2)});
}

static bool has_same_rows(const struct tomo_slices *slices, const struct band *a,
                          const struct band *b) {
    return a->input.rows.start == b->input.rows.start && a->input.rows.stop == b->input.rows.stop &&
           tomo_band_time(slices, a).start == tomo_band_time(slices, b).start;
}

static status plan_band(struct tomo_slices *slices, const struct band *before, struct band *band) {
    const status result = tomo_band_follow_views(slices, band);
    if (result)
        return result;
    band->input = tomo_slices_needs(slices, band->slices);
    assert(range_length(band->input.rows) <= slices->sizes.method.band.rows);
    if (box_size(band->input) == 0)
        band->input = box_of_size(0, 0, 0);
    if (!before || !has_same_rows(slices, before, band))
        band->new_rows = band->input.rows;
    const int64_t frames = range_length(paired_frames(slices, band));
    band->loads =
        1 + stripe_loads(slices, band) + (int)divide_up(frames, slices->sizes.method.band.group);
    return STATUS_OK;
}

static struct load load_of(const struct tomo_slices *slices, const struct band *band, int number) {
    const struct range all = tomo_band_time(slices, band);
    const int64_t group = slices->sizes.method.band.group;
    const int for_stripes = stripe_loads(slices, band);
    if (number == 0 && !has_new_rows(band))
        return tomo_load(slices, band->input.rows, (struct range){0, 0});
    if (number == 0)
        return load_with_calibration(tomo_load(slices, band->input.rows, range_group(all, 2, 0)));
    if (number <= for_stripes)
        return tomo_load(slices, band->input.rows, range_group(all, group, number - 1));
    return tomo_load(slices, band->input.rows,
                     range_group(paired_frames(slices, band), group, number - 1 - for_stripes));
}

static status calibrate(struct tomo_slices *slices, const struct band *band,
                        const struct array frames[ROLE_COUNT]) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    const status result = passes->begin(preparer->device);
    if (result)
        return result;
    preparer_calibrate(preparer, band->input.rows, frames);
    return passes->finish(preparer->device, &slices->tally.prepare_seconds, slices->tally.counts);
}

static status begin(struct tomo_slices *slices, const struct band *band,
                    const struct array frames[ROLE_COUNT]) {
    status result = tomo_band_follow_views(slices, band);
    if (!result && has_new_rows(band))
        result = calibrate(slices, band, frames);
    if (result)
        return result;
    return slices->method.kind->begin(slices->method.self,
                                      tomo_voxels_of(slices->recipe, band->slices));
}

static status look_for_stripes(struct tomo_slices *slices, const struct band *band,
                               struct array raw) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    status result = passes->begin(preparer->device);
    if (!result)
        result = preparer_look_for_stripes(preparer, band->input.rows, tomo_band_time(slices, band),
                                           raw);
    if (result)
        return result;
    /* Bad pixels are counted when they come again. */
    int64_t counts[COUNTERS] = {0};
    return passes->finish(preparer->device, &slices->tally.rings_seconds, counts);
}

static status hand_over(struct tomo_slices *slices, const struct band *band, struct array raw) {
    struct preparer *preparer = &slices->preparer;
    const struct passes *passes = preparer->device->backend->passes;
    struct tally *tally = &slices->tally;
    const struct method method = slices->method;
    const struct range all = tomo_band_time(slices, band);
    struct array clean;
    struct array weights = {0};
    status result = passes->begin(preparer->device);
    if (!result)
        result = preparer_pass_on(preparer, band->input.rows, all, raw, &clean);
    if (!result && preparer->steps.weighs)
        weights = preparer_weights(preparer, band->input.rows, all, clean);
    if (!result)
        result = passes->finish(preparer->device, &tally->prepare_seconds, tally->counts);
    if (result)
        return result;
    const struct range needed = range_overlap(clean.box.frames, band->input.frames);
    if (weights.data)
        result = method.kind->weigh(method.self, array_frames(weights, needed), &tally->method);
    if (result)
        return result;
    return method.kind->take(method.self, array_frames(clean, needed), &tally->method);
}

static status absorb(struct tomo_slices *slices, const struct band *band, int number,
                     const struct array frames[ROLE_COUNT]) {
    if (number == 0)
        return begin(slices, band, frames);
    if (number <= stripe_loads(slices, band))
        return look_for_stripes(slices, band, frames[ROLE_PROJECTION]);
    return hand_over(slices, band, frames[ROLE_PROJECTION]);
}

const struct tomo_flow summing_flow = {.plan_band = plan_band, .load = load_of, .absorb = absorb};
