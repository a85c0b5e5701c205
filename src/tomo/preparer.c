#include "tomo/preparer.h"

#include "core/text.h"

/* hc, in keV·µm. */
static const double photon_constant = 1.23984198e-3;

status paganin_spread(const struct scan *scan, double delta_beta, double *spread) {
    const char *const names[] = {"the energy (--energy KEV)", "the distance (--distance MM)",
                                 "the pixel size (--pixel-size UM)"};
    /* By Fresnel's scaling, a cone beam is a parallel one at the axis, with the detector nearer. */
    const double behind =
        scan->distance > 0 ? scan->distance : scan->source_detector - scan->source_axis;
    const double distance = behind / scan_magnification(scan);
    const double pixel = scan_voxel_size(scan);
    const double values[] = {scan->energy, distance, pixel};
    char missing[128] = "";
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (values[i] == 0)
            text_append(missing, sizeof missing, "%s%s", *missing ? " and " : "", names[i]);
    *spread = *missing ? 0
                       : PI * photon_constant / scan->energy * distance * 1e3 * delta_beta /
                             (pixel * pixel);
    return delta_beta > 0 && *missing ? fail_input("%s", missing) : STATUS_OK;
}

bool preparation_does_anything(const struct preparation *steps) {
    return steps->zinger_window > 0 || steps->air_columns > 0 || steps->paganin_spread > 0 ||
           steps->bin > 1 || steps->ring_strength > 0;
}

/* The filter falls off as exp(−distance/length); past 12 lengths, less than 10⁻⁵ of it is left. The
 * rest is for the ringing of a filter that is short. */
static int64_t paganin_margin(const struct preparation *steps) {
    const double length = sqrt(steps->paganin_spread) / (2 * PI);
    return length > 0 ? (int64_t)fmin(12 * length + 12, SCAN_MOST_ROWS) : 0;
}

int64_t preparation_margin(const struct preparation *steps) {
    return steps->zinger_window / 2 * 3 + (steps->air_columns > 0 ? AIR_REACH : 0) +
           paganin_margin(steps);
}

struct range preparation_raw_rows(const struct preparation *steps, const struct scan *scan,
                                  struct range rows) {
    const int64_t margin = preparation_margin(steps);
    return range_overlap(
        (struct range){0, scan->rows},
        (struct range){rows.start * steps->row_bin - margin, rows.stop * steps->row_bin + margin});
}

static bool needs_table(const struct preparation *steps) {
    return steps->zinger_window > 0 || steps->air_columns > 0;
}

/* Otherwise corrected frames go straight to the band. */
static bool needs_work(const struct preparation *steps) {
    return preparation_margin(steps) > 0 || steps->bin > 1;
}

/* Paganin's filter would spread a stripe until nothing told it from the sample. So stripes are
 * found before it, in blocks that are summed as the frames pass. The filter is linear in the
 * transmission, so it changes a frame's stripes much as it does its block's. */
static bool finds_stripes_early(const struct preparation *steps) {
    return steps->ring_strength > 0 && steps->paganin_spread > 0;
}

/* Beyond the detector its edge repeats, and a few of its own sizes of that are enough. */
static int64_t paganin_rim(const struct preparer *preparer) {
    return smaller(paganin_margin(&preparer->steps),
                   2 * larger(preparer->scan->rows, preparer->scan->columns));
}

static bool takes_whole_detector(const struct preparer *preparer) {
    return paganin_margin(&preparer->steps) >= preparer->scan->rows;
}

static struct grid padded_grid(const struct preparer *preparer, int64_t own_rows, int64_t frames) {
    const struct scan *scan = preparer->scan;
    const int64_t rim = paganin_rim(preparer);
    const int64_t rows = takes_whole_detector(preparer) ? scan->rows : own_rows;
    return (struct grid){quick_length((double)(scan->columns + 2 * rim), 16, 25),
                         scan->rows == 1 ? 1 : quick_length((double)(rows + 2 * rim), 8, 25),
                         (int)divide_up(frames, 2)};
}

int64_t preparer_carve(struct preparer *preparer, struct carver *carver) {
    const struct scan *scan = preparer->scan;
    const struct preparation *steps = &preparer->steps;
    const int64_t own_rows = preparer->most_rows * steps->row_bin;
    const struct grid raw = {(int)scan->columns,
                             (int)smaller(scan->rows, own_rows + 2 * preparation_margin(steps)),
                             (int)preparer->group};
    const int64_t pixels = (int64_t)raw.columns * raw.rows;
    const int64_t columns = scan->columns / steps->bin;
    const int64_t pairs =
        steps->paganin_spread > 0 ? grid_size(padded_grid(preparer, own_rows, raw.frames)) : 0;
    preparer->band =
        carve(carver, preparer->most_frames * preparer->most_rows * columns, sizeof(float));
    preparer->dark = carve(carver, pixels, sizeof(float));
    preparer->open = carve(carver, scan_flat_means(scan) * pixels, sizeof(float));
    preparer->lowest = carve(carver, pixels, sizeof(float));
    preparer->flat_mix = carve(carver, raw.frames, sizeof(float));
    preparer->pairs = carve(carver, pairs, sizeof(struct complex32));
    preparer->work = (struct frames){0};
    /* With room before them for the two frames that came last. */
    float *values =
        carve(carver, needs_work(steps) ? grid_size(raw) + 2 * pixels : 0, sizeof(float));
    preparer->work.values = values ? values + 2 * pixels : NULL;
    if (needs_table(steps)) {
        preparer->work.levels = carve(carver, grid_size(raw), sizeof(uint32_t));
        preparer->work.table = carve(carver, integral_elements(raw), sizeof(struct moments));
    }
    const bool is_early = finds_stripes_early(steps);
    preparer->rings = (struct rings){preparer->device, preparer->passes,
                                     .strength = steps->ring_strength, is_early};
    if (steps->ring_strength > 0)
        rings_carve(&preparer->rings, carver, is_early ? raw.rows : preparer->most_rows,
                    is_early ? raw.columns : columns);
    for (int i = 0; i < 2 && is_early; i++)
        preparer->blocks[i] =
            carve(carver, RING_BLOCKS * preparer->most_rows * columns, sizeof(float));
    return pairs * (int64_t)sizeof(struct complex32);
}

static struct frames frames_of(const struct preparer *preparer, struct range rows, int64_t count) {
    const struct range raw = preparation_raw_rows(&preparer->steps, preparer->scan, rows);
    const int bin = preparer->steps.row_bin;
    struct frames frames = preparer->work;
    frames.grid = (struct grid){(int)preparer->scan->columns, (int)range_length(raw), (int)count};
    frames.own = (struct range){rows.start * bin - raw.start, rows.stop * bin - raw.start};
    return frames;
}

/* A wide window finds clusters and large zingers. A narrow one then finds those that the first
 * ones, or a slope, had hidden. */
static void remove_zingers(const struct preparer *preparer, const struct frames *frames) {
    const struct preparation *steps = &preparer->steps;
    for (int times = 2; times > 0; times--) {
        const int half = steps->zinger_window / 2 * times;
        const int half_width = preparer->scan->rows < 3 ? 2 * half : half;
        preparer->passes->integrate(preparer->device, frames->levels, frames->grid, frames->table);
        preparer->passes->zinger(
            preparer->device,
            &(struct zinger_pass){*frames, half_width, half, steps->zinger_threshold},
            frames->grid);
    }
}

void preparer_calibrate(const struct preparer *preparer, struct range rows, const void *flats,
                        const void *darks) {
    const struct passes *passes = preparer->passes;
    struct device *device = preparer->device;
    const int64_t count = preparer->scan->frames[ROLE_FLAT];
    const struct grid one = frames_of(preparer, rows, 1).grid;
    struct flats group = {{*preparer->scan, one, flats, darks, preparer->dark, preparer->open},
                          preparer->lowest,
                          preparer->work.levels,
                          0,
                          0};
    passes->calibrate(device, &group.all, one);
    if (preparer->steps.zinger_window == 0 || count == 0)
        return;
    passes->flat_lowest(device, &(struct flat_lowest_pass){group}, one);
    for (; group.first < count; group.first += group.count) {
        group.count = (int)smaller(preparer->group, count - group.first);
        struct frames frames = frames_of(preparer, rows, group.count);
        frames.values = NULL;
        passes->flat_levels(device, &(struct flat_levels_pass){group}, frames.grid);
        remove_zingers(preparer, &frames);
        passes->flat_mend(device, &(struct flat_mend_pass){group}, one);
    }
}

static status retrieve_phase(const struct preparer *preparer, const struct frames *frames) {
    const struct passes *passes = preparer->passes;
    struct device *device = preparer->device;
    const struct grid grid = padded_grid(preparer, range_length(frames->own), frames->grid.frames);
    const int64_t middle =
        takes_whole_detector(preparer) ? frames->grid.rows : frames->own.start + frames->own.stop;
    const struct padded_frames padded = {*frames, grid, (grid.columns - frames->grid.columns) / 2,
                                         (int)(grid.rows / 2 - middle / 2), preparer->pairs};
    passes->pad(device, &(struct pad_pass){padded}, grid);
    status result = passes->transform(device, padded.pairs, grid, false);
    if (result)
        return result;
    passes->paganin(
        device, &(struct paganin_pass){grid, padded.pairs, (float)preparer->steps.paganin_spread},
        grid);
    result = passes->transform(device, padded.pairs, grid, true);
    passes->unpad(
        device, &(struct unpad_pass){padded},
        (struct grid){frames->grid.columns, (int)range_length(frames->own), frames->grid.frames});
    return result;
}

static struct grid binned_grid(const struct preparer *preparer, struct range rows, int64_t frames) {
    return (struct grid){(int)preparer->scan->columns / preparer->steps.bin,
                         (int)range_length(rows), (int)frames};
}

/* The last steps, which leave only the band's own rows. `target` has those. */
static status filter_and_bin(const struct preparer *preparer, struct range rows,
                             const struct frames *frames, float *target) {
    const struct preparation *steps = &preparer->steps;
    const struct grid binned = binned_grid(preparer, rows, frames->grid.frames);
    const status result = steps->paganin_spread > 0 ? retrieve_phase(preparer, frames) : STATUS_OK;
    preparer->passes->bin(preparer->device,
                          &(struct bin_pass){*frames, steps->bin, steps->row_bin, binned, target},
                          binned);
    return result;
}

static void gather_stripes(struct preparer *preparer, const struct frames *work, int64_t first,
                           int64_t total) {
    const int64_t two_frames = grid_place(work->grid, 0, 0, 2);
    rings_gather(&preparer->rings, work->values, work->grid, first, total);
    if (first + work->grid.frames < total)
        preparer->passes->copy(preparer->device, work->values - two_frames,
                               work->values + grid_size(work->grid) - two_frames,
                               two_frames * (int64_t)sizeof(float));
}

status preparer_take(struct preparer *preparer, struct range rows, struct range all,
                     struct range frames, const void *projections) {
    const struct passes *passes = preparer->passes;
    struct device *device = preparer->device;
    const struct preparation *steps = &preparer->steps;
    const struct scan *scan = preparer->scan;
    struct frames work = frames_of(preparer, rows, range_length(frames));
    float *target =
        preparer->band + grid_size(binned_grid(preparer, rows, frames.start - all.start));
    work.values = needs_work(steps) ? work.values : target;

    passes->copy(device, preparer->flat_mix, scan->flat_mix + frames.start,
                 range_length(frames) * (int64_t)sizeof(float));
    passes->correct(device,
                    &(struct correct_pass){work, *scan, projections, preparer->dark, preparer->open,
                                           preparer->flat_mix},
                    work.grid);
    if (steps->zinger_window > 0)
        remove_zingers(preparer, &work);
    if (steps->air_columns > 0) {
        passes->integrate(device, work.levels, work.grid, work.table);
        passes->air(device,
                    &(struct air_pass){
                        work, steps->air_columns, {steps->air_starts[0], steps->air_starts[1]}},
                    work.grid);
    }
    if (finds_stripes_early(steps))
        gather_stripes(preparer, &work, frames.start - all.start, range_length(all));
    return needs_work(steps) ? filter_and_bin(preparer, rows, &work, target) : STATUS_OK;
}

/* For rows of `height` and columns of `width`, from detector row `first` on. */
static struct mirror_line mirror_of(const struct preparation *steps, int64_t first, int width,
                                    int height) {
    const double axis = steps->axis + steps->axis_step * ((double)first + (height - 1) / 2.0);
    return (struct mirror_line){(float)(2 * binned_position(axis, width)),
                                (float)(2 * steps->axis_step * height / width)};
}

static status remove_early_stripes(struct preparer *preparer, struct range rows, struct grid band) {
    struct rings *rings = &preparer->rings;
    float *const blocks[] = {rings->raw, rings->means};
    status result = STATUS_OK;
    rings_find(rings, band.frames,
               mirror_of(&preparer->steps,
                         preparation_raw_rows(&preparer->steps, preparer->scan, rows).start, 1, 1));
    for (int i = 0; i < 2; i++) {
        for (int first = 0; first < rings->grid.frames && !result; first += (int)preparer->group) {
            struct frames some =
                frames_of(preparer, rows, smaller(preparer->group, rings->grid.frames - first));
            some.values = blocks[i] + grid_place(some.grid, 0, 0, first);
            result = filter_and_bin(preparer, rows, &some,
                                    preparer->blocks[i] + grid_place(band, 0, 0, first));
        }
    }
    rings_apply(rings, preparer->blocks[0], preparer->blocks[1], preparer->band, band);
    return result;
}

status preparer_finish(struct preparer *preparer, struct range rows, struct range all) {
    const struct preparation *steps = &preparer->steps;
    struct rings *rings = &preparer->rings;
    const struct grid band = binned_grid(preparer, rows, range_length(all));
    if (steps->ring_strength == 0 || !rings_can_be_found(band.columns, band.frames))
        return STATUS_OK;
    if (finds_stripes_early(steps))
        return remove_early_stripes(preparer, rows, band);
    rings_gather(rings, preparer->band, band, 0, band.frames);
    rings_find(rings, band.frames,
               mirror_of(steps, rows.start * steps->row_bin, steps->bin, steps->row_bin));
    rings_apply(rings, rings->original, rings->means, preparer->band, band);
    preparer->passes->ring_mend(preparer->device,
                                &(struct ring_mend_pass){band, rings->dead, preparer->band}, band);
    return STATUS_OK;
}
