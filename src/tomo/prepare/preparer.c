#include "tomo/prepare/preparer.h"

#include "tomo/prepare/preparer_buffers.h"

#include <assert.h>

static struct frames frames_of(const struct preparer *preparer, struct range rows, int64_t count) {
    const struct range raw = preparation_raw_rows(&preparer->steps, preparer->scan, rows);
    const int bin = preparer->steps.row_bin;
    struct frames frames = preparer->work;
    frames.grid = (struct grid){.columns = (int)preparer->scan->columns,
                                .rows = (int)range_length(raw),
                                .frames = (int)count};
    frames.own = (struct range){rows.start * bin - raw.start, rows.stop * bin - raw.start};
    return frames;
}

static void remove_zingers(const struct preparer *preparer, const struct frames *frames,
                           enum zinger_witness witness) {
    static_assert(ZINGER_ROUNDS % 2 == 0, "the amplitudes must end where they began");
    const struct passes *passes = preparer->device->backend->passes;
    struct device *device = preparer->device;
    const struct grid grid = frames->grid;
    struct zingers zingers = preparer->zingers;
    zingers.frames = *frames;
    zingers.tiles = (struct grid){
        .columns = zinger_tiles(grid.columns), .rows = grid.rows, .frames = grid.frames};
    zingers.witness = witness;
    passes->zinger_noise(device, &(struct zinger_noise_pass){zingers}, zingers.tiles);
    for (int round = 0; round < ZINGER_ROUNDS; round++) {
        passes->zinger_find(device, &(struct zinger_find_pass){zingers}, grid);
        passes->zinger_tiles(device, &(struct zinger_tiles_pass){zingers}, zingers.tiles);
        passes->zinger_mend(device, &(struct zinger_mend_pass){zingers}, grid);
        float *spare = zingers.frames.amplitudes;
        zingers.frames.amplitudes = zingers.mended;
        zingers.mended = spare;
    }
}

static void mend_flats(const struct preparer *preparer, struct range rows,
                       const struct calibrate_pass *all) {
    const struct passes *passes = preparer->device->backend->passes;
    struct device *device = preparer->device;
    const int64_t count = preparer->scan->frames[ROLE_FLAT];
    struct flats group = {.all = *all,
                          .is_unlit = preparer->light.is_unlit,
                          .brightness = preparer->light.brightness,
                          .lowest = preparer->lowest,
                          .amplitudes = preparer->work.amplitudes};
    passes->flat_lowest(device, &(struct flat_lowest_pass){group}, all->grid);
    for (; group.first < count; group.first += group.count) {
        group.count = (int)smaller(preparer->sizes.group, count - group.first);
        struct frames frames = frames_of(preparer, rows, group.count);
        frames.values = frames.weights = NULL;
        passes->flat_amplitudes(device, &(struct flat_amplitudes_pass){group}, frames.grid);
        remove_zingers(preparer, &frames, count == 1 ? WITNESS_ITSELF : WITNESS_NONE);
        passes->flat_mend(device, &(struct flat_mend_pass){group}, all->grid);
    }
}

static void find_light(const struct preparer *preparer, struct array projections) {
    const struct passes *passes = preparer->device->backend->passes;
    struct device *device = preparer->device;
    const struct light light = preparer->light;
    const struct grid column = {.columns = 1, .rows = light.grid.rows, .frames = 1};
    /* Any load has two projections, unless the scan has not. */
    passes->light_beam(
        device,
        &(struct light_beam_pass){.light = light,
                                  .scan = *preparer->scan,
                                  .dark = preparer->dark,
                                  .open = preparer->open,
                                  .raw = projections.data,
                                  .frames = (int)smaller(2, range_length(projections.box.frames))},
        light.grid);
    passes->light_brightness(device, &(struct light_brightness_pass){light}, column);
    passes->light_rows(device, &(struct light_rows_pass){light}, column);
    passes->light_pixels(device, &(struct light_pixels_pass){light}, light.grid);
    passes->light_stand_ins(device, &(struct light_stand_ins_pass){light}, light.grid);
}

void preparer_calibrate(struct preparer *preparer, struct range rows,
                        const struct array frames[ROLE_COUNT]) {
    assert(range_length(rows) <= preparer->sizes.rows);
    const struct calibrate_pass all = {.scan = *preparer->scan,
                                       .grid = frames_of(preparer, rows, 1).grid,
                                       .flats = frames[ROLE_FLAT].data,
                                       .darks = frames[ROLE_DARK].data,
                                       .dark = preparer->dark,
                                       .open = preparer->open};
    preparer->device->backend->passes->calibrate(preparer->device, &all, all.grid);
    preparer->light.grid = all.grid;
    find_light(preparer, frames[ROLE_PROJECTION]);
    if (preparer->steps.zinger_window > 0 && has_flats(preparer->scan))
        mend_flats(preparer, rows, &all);
}

static void divide_by_air(const struct preparer *preparer, const struct frames *frames) {
    const struct passes *passes = preparer->device->backend->passes;
    struct air air = preparer->air;
    air.frames = *frames;
    const struct grid edges = air_grid(frames->grid, air.columns);
    passes->air_levels(preparer->device, &(struct air_levels_pass){air}, edges);
    passes->integrate(preparer->device, air.levels, edges, air.table);
    passes->air_open(preparer->device, &(struct air_open_pass){air}, air_grid(frames->grid, 1));
    passes->air_divide(preparer->device, &(struct air_divide_pass){air}, frames->grid);
}

static status retrieve_phase(const struct preparer *preparer, const struct frames *frames) {
    const struct passes *passes = preparer->device->backend->passes;
    struct device *device = preparer->device;
    const struct grid grid =
        preparer_padded_grid(preparer, range_length(frames->own), frames->grid.frames);
    const int64_t middle =
        takes_whole_detector(preparer) ? frames->grid.rows : frames->own.start + frames->own.stop;
    const struct padded_frames padded = {.frames = *frames,
                                         .grid = grid,
                                         .left = (grid.columns - frames->grid.columns) / 2,
                                         .top = (int)(grid.rows / 2 - middle / 2),
                                         .pairs = preparer->pairs};
    passes->pad(device, &(struct pad_pass){padded}, grid);
    status result =
        device_transform(device, grid_array(grid, SAMPLE_COMPLEX64, padded.pairs), false);
    if (result)
        return result;
    passes->paganin(device,
                    &(struct paganin_pass){.grid = grid,
                                           .pairs = padded.pairs,
                                           .across = (float)preparer->steps.paganin_spread,
                                           .down = (float)paganin_spread_down(&preparer->steps)},
                    grid);
    result = device_transform(device, grid_array(grid, SAMPLE_COMPLEX64, padded.pairs), true);
    passes->unpad(device, &(struct unpad_pass){padded},
                  (struct grid){.columns = frames->grid.columns,
                                .rows = (int)range_length(frames->own),
                                .frames = frames->grid.frames});
    return result;
}

static struct grid binned_grid(const struct preparer *preparer, struct range rows, int64_t frames) {
    return (struct grid){.columns = (int)preparer->scan->columns / preparer->steps.bin,
                         .rows = (int)range_length(rows),
                         .frames = (int)frames};
}

/* The last steps, which leave only the band's own rows. `target` has those. */
static status filter_and_bin(const struct preparer *preparer, struct range rows,
                             const struct frames *frames, float *target) {
    const struct preparation *steps = &preparer->steps;
    if (!needs_own_frames(steps))
        return STATUS_OK;
    const struct grid binned = binned_grid(preparer, rows, frames->grid.frames);
    const status result = steps->paganin_spread > 0 ? retrieve_phase(preparer, frames) : STATUS_OK;
    preparer->device->backend->passes->bin(preparer->device,
                                           &(struct bin_pass){.frames = *frames,
                                                              .width = steps->bin,
                                                              .height = steps->row_bin,
                                                              .grid = binned,
                                                              .binned = target},
                                           binned);
    return result;
}

static void gather_stripes(struct preparer *preparer, float *values, struct grid grid,
                           int64_t first, int64_t total) {
    const int64_t two_frames = grid_place(grid, 0, 0, 2);
    rings_gather(&preparer->rings, values, grid, first, total);
    if (first + grid.frames < total)
        device_copy_bytes(preparer->device, values - two_frames,
                          values + grid_size(grid) - two_frames,
                          two_frames * (int64_t)sizeof(float));
}

void preparer_count_beyond(struct preparer *preparer, struct box counted, struct range all) {
    /* Whole pairs are cleaned, and so counted. */
    const struct range pairs = {counted.frames.start / 2 * 2, round_up(counted.frames.stop, 2)};
    preparer->counted_before = counted;
    preparer->counted_before.frames = range_moved(pairs, all.start);
}

/* What was counted before, numbered as in the raw frames of those rows. */
static struct box counted_among(const struct preparer *preparer, struct range rows,
                                struct range frames) {
    const struct box before = preparer->counted_before;
    const int bin = preparer->steps.row_bin;
    const struct range raw = {before.rows.start * bin, before.rows.stop * bin};
    const int64_t top = preparation_raw_rows(&preparer->steps, preparer->scan, rows).start;
    return (struct box){.frames = range_moved(before.frames, -frames.start),
                        .rows = range_moved(raw, -top)};
}

/* The steps before Paganin's filter. They leave the frames in `target`, if no other follows. */
static struct frames correct_and_clean(const struct preparer *preparer, struct range rows,
                                       struct array projections, float *target) {
    const struct passes *passes = preparer->device->backend->passes;
    struct device *device = preparer->device;
    const struct preparation *steps = &preparer->steps;
    const struct scan *scan = preparer->scan;
    const struct range frames = projections.box.frames;
    assert(array_is_dense(projections) && range_length(frames) <= preparer->sizes.group);
    struct frames work = frames_of(preparer, rows, range_length(frames));
    work.counted_before = counted_among(preparer, rows, frames);
    if (!needs_own_frames(steps))
        work.values = target;

    device_copy_bytes(device, preparer->flat_mix, scan->flat_mix + frames.start,
                      range_length(frames) * (int64_t)sizeof(float));
    passes->correct(device,
                    &(struct correct_pass){.frames = work,
                                           .scan = *scan,
                                           .raw = projections.data,
                                           .dark = preparer->dark,
                                           .open = preparer->open,
                                           .flat_mix = preparer->flat_mix,
                                           .is_unlit = preparer->light.is_unlit,
                                           .stand_ins = preparer->light.stand_ins},
                    work.grid);
    if (steps->zinger_window > 0)
        remove_zingers(preparer, &work, WITNESS_PAIR);
    if (steps->air_columns > 0)
        divide_by_air(preparer, &work);
    const struct linearise_pass linearise = {
        .curve = steps->hardening, .grid = work.grid, .values = work.values};
    if (hardening_is_on(steps->hardening))
        passes->linearise(device, &linearise, work.grid);
    return work;
}

status preparer_take(struct preparer *preparer, struct range rows, struct range all,
                     struct array projections) {
    const int64_t first = projections.box.frames.start - all.start;
    assert(first % 2 == 0);
    float *target = preparer->band + grid_size(binned_grid(preparer, rows, first));
    const struct frames work = correct_and_clean(preparer, rows, projections, target);
    if (finds_stripes_early(&preparer->steps))
        gather_stripes(preparer, work.values, work.grid, first, range_length(all));
    return filter_and_bin(preparer, rows, &work, target);
}

/* For rows of `height` and columns of `width`, from detector row `first` on. */
static struct mirror_line mirror_of(const struct preparation *steps, int64_t first, int width,
                                    int height) {
    const double axis = steps->axis + steps->axis_step * ((double)first + (height - 1) / 2.0);
    return (struct mirror_line){.twice = (float)(2 * binned_position(axis, width)),
                                .step = (float)(2 * steps->axis_step * height / width)};
}

static status find_early_stripes(struct preparer *preparer, struct range rows, int64_t total) {
    const struct grid band = binned_grid(preparer, rows, total);
    struct rings *rings = &preparer->rings;
    float *const blocks[] = {rings->raw, rings->means};
    status result = STATUS_OK;
    rings_find(rings, band.frames,
               mirror_of(&preparer->steps,
                         preparation_raw_rows(&preparer->steps, preparer->scan, rows).start, 1, 1));
    for (int i = 0; i < 2; i++) {
        for (int first = 0; first < rings->grid.frames && !result;
             first += (int)preparer->sizes.group) {
            struct frames some = frames_of(
                preparer, rows, smaller(preparer->sizes.group, rings->grid.frames - first));
            some.values = blocks[i] + grid_place(some.grid, 0, 0, first);
            result = filter_and_bin(preparer, rows, &some,
                                    preparer->blocks[i] + grid_place(band, 0, 0, first));
        }
    }
    return result;
}

/* Once all projections are gathered. */
static status find_stripes(struct preparer *preparer, struct range rows, int64_t total) {
    const struct preparation *steps = &preparer->steps;
    if (finds_stripes_early(steps))
        return find_early_stripes(preparer, rows, total);
    rings_find(&preparer->rings, total,
               mirror_of(steps, rows.start * steps->row_bin, steps->bin, steps->row_bin));
    return STATUS_OK;
}

/* From the frames in the band, which are those from `first` of `total` on. */
static void remove_stripes(const struct preparer *preparer, struct grid band, int64_t first,
                           int64_t total) {
    const struct rings *rings = &preparer->rings;
    if (finds_stripes_early(&preparer->steps)) {
        rings_apply(rings, preparer->blocks[0], preparer->blocks[1], preparer->band, band, first,
                    total);
        return;
    }
    rings_apply(rings, rings->original, rings->means, preparer->band, band, first, total);
    preparer->device->backend->passes->ring_mend(
        preparer->device,
        &(struct ring_mend_pass){.grid = band, .dead = rings->dead, .values = preparer->band},
        band);
}

bool preparer_finds_rings(const struct preparer *preparer, int64_t frames) {
    const struct preparation *steps = &preparer->steps;
    return steps->ring_strength > 0 &&
           rings_can_be_found(preparer->scan->columns / steps->bin, frames);
}

status preparer_remove_rings(struct preparer *preparer, struct range rows, struct range all) {
    const struct grid band = binned_grid(preparer, rows, range_length(all));
    if (!preparer_finds_rings(preparer, band.frames))
        return STATUS_OK;
    if (!finds_stripes_early(&preparer->steps))
        rings_gather(&preparer->rings, preparer->band, band, 0, band.frames);
    const status result = find_stripes(preparer, rows, band.frames);
    if (!result)
        remove_stripes(preparer, band, 0, band.frames);
    return result;
}

status preparer_look_for_stripes(struct preparer *preparer, struct range rows, struct range all,
                                 struct array projections) {
    const struct range frames = projections.box.frames;
    const int64_t first = frames.start - all.start;
    const struct frames work = correct_and_clean(preparer, rows, projections, preparer->band);
    status result = STATUS_OK;
    if (finds_stripes_early(&preparer->steps)) {
        gather_stripes(preparer, work.values, work.grid, first, range_length(all));
    } else {
        result = filter_and_bin(preparer, rows, &work, preparer->band);
        gather_stripes(preparer, preparer->band, binned_grid(preparer, rows, range_length(frames)),
                       first, range_length(all));
    }
    if (result || frames.stop < all.stop)
        return result;
    return find_stripes(preparer, rows, range_length(all));
}

status preparer_pass_on(struct preparer *preparer, struct range rows, struct range all,
                        struct array projections, struct array *clean) {
    const struct range frames = projections.box.frames;
    const int64_t first = frames.start - all.start;
    assert(first % 2 == 0);
    const struct frames work = correct_and_clean(preparer, rows, projections, preparer->band);
    const status result = filter_and_bin(preparer, rows, &work, preparer->band);
    if (!result && preparer_finds_rings(preparer, range_length(all)))
        remove_stripes(preparer, binned_grid(preparer, rows, range_length(frames)), first,
                       range_length(all));
    *clean = preparer_band(preparer, rows, frames);
    clean->box.frames = (struct range){first, first + range_length(frames)};
    return result;
}

struct array preparer_weights(const struct preparer *preparer, struct range rows, struct range all,
                              struct array clean) {
    const struct preparation *steps = &preparer->steps;
    assert(steps->weighs);
    const int64_t count = range_length(clean.box.frames);
    const bool knows_dead_columns =
        preparer_finds_rings(preparer, range_length(all)) && !finds_stripes_early(steps);
    const struct bin_weights_pass pass = {.frames = frames_of(preparer, rows, count),
                                          .width = steps->bin,
                                          .height = steps->row_bin,
                                          .grid = binned_grid(preparer, rows, count),
                                          .dead = knows_dead_columns ? preparer->rings.dead : NULL,
                                          .binned = preparer->weights};
    preparer->device->backend->passes->bin_weights(preparer->device, &pass, pass.grid);
    return array_dense(preparer->weights, SAMPLE_FLOAT32, clean.box);
}

struct array preparer_band(const struct preparer *preparer, struct range rows, struct range all) {
    const struct box box = {.frames = {0, range_length(all)},
                            .rows = rows,
                            .columns = {0, preparer->scan->columns / preparer->steps.bin}};
    return array_dense(preparer->band, SAMPLE_FLOAT32, box);
}
