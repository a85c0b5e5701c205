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
    if (needs_work(steps))
        preparer->work.values = carve(carver, grid_size(raw), sizeof(float));
    if (needs_table(steps)) {
        preparer->work.levels = carve(carver, grid_size(raw), sizeof(uint32_t));
        preparer->work.table = carve(carver, integral_elements(raw), sizeof(struct moments));
    }
    preparer->rings =
        (struct rings){preparer->device, preparer->passes, .strength = steps->ring_strength};
    if (steps->ring_strength > 0)
        rings_carve(&preparer->rings, carver, preparer->most_rows, columns);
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

status preparer_take(const struct preparer *preparer, struct range rows, int64_t first,
                     struct range frames, const void *projections) {
    const struct passes *passes = preparer->passes;
    struct device *device = preparer->device;
    const struct preparation *steps = &preparer->steps;
    const struct scan *scan = preparer->scan;
    struct frames work = frames_of(preparer, rows, range_length(frames));
    const struct grid binned = {work.grid.columns / steps->bin, (int)range_length(rows),
                                work.grid.frames};
    float *target = preparer->band + grid_place(binned, 0, 0, (int)frames.start);
    work.values = needs_work(steps) ? work.values : target;

    passes->copy(device, preparer->flat_mix, scan->flat_mix + first + frames.start,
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
    const status result = steps->paganin_spread > 0 ? retrieve_phase(preparer, &work) : STATUS_OK;
    if (needs_work(steps))
        passes->bin(device, &(struct bin_pass){work, steps->bin, steps->row_bin, binned, target},
                    binned);
    return result;
}
