#include "tomo/prepare/preparer_buffers.h"

#include <assert.h>

/* Beyond the detector its edge repeats, and a few of its own sizes of that are enough. */
static int64_t paganin_rim(const struct scan *scan, double spread) {
    return smaller(paganin_reach(spread), 2 * larger(scan->rows, scan->columns));
}

struct grid preparer_padded_grid(const struct preparer *preparer, int64_t own_rows,
                                 int64_t frames) {
    const struct scan *scan = preparer->scan;
    const int64_t columns = scan->columns + 2 * paganin_rim(scan, preparer->steps.paganin_spread);
    const int64_t rows = (takes_whole_detector(preparer) ? scan->rows : own_rows) +
                         2 * paganin_rim(scan, paganin_spread_down(&preparer->steps));
    return (struct grid){.columns = quick_length((double)columns, 16, 25),
                         .rows = scan->rows == 1 ? 1 : quick_length((double)rows, 8, 25),
                         .frames = (int)divide_up(frames, 2)};
}

static void carve_light(struct preparer *preparer, struct carver *carver, struct grid raw) {
    const int64_t pixels = (int64_t)raw.columns * raw.rows;
    struct light *light = &preparer->light;
    light->limits = preparer->light_limits;
    light->beam = carve(carver, pixels, sizeof *light->beam);
    light->brightness = carve(carver, raw.rows, sizeof *light->brightness);
    light->rows = carve(carver, raw.rows, sizeof *light->rows);
    light->is_unlit = carve(carver, pixels, sizeof *light->is_unlit);
    light->stand_ins = carve(carver, pixels, sizeof *light->stand_ins);
}

static void carve_zingers(struct preparer *preparer, struct carver *carver, struct grid raw) {
    const int64_t tiles = (int64_t)zinger_tiles(raw.columns) * raw.rows * raw.frames;
    struct zingers *zingers = &preparer->zingers;
    zingers->radius = preparer->steps.zinger_window / 2;
    zingers->threshold = preparer->steps.zinger_threshold;
    zingers->noise = carve(carver, tiles, sizeof *zingers->noise);
    zingers->peaks = carve(carver, grid_size(raw), sizeof *zingers->peaks);
    zingers->has_peak = carve(carver, tiles, sizeof *zingers->has_peak);
    zingers->mended = carve(carver, grid_size(raw), sizeof *zingers->mended);
    preparer->work.amplitudes = carve(carver, grid_size(raw), sizeof(float));
    preparer->lowest = carve(carver, (int64_t)raw.columns * raw.rows, sizeof(float));
}

static void carve_air(struct preparer *preparer, struct carver *carver, struct grid raw) {
    const struct preparation *steps = &preparer->steps;
    const struct grid edges = air_grid(raw, steps->air_columns);
    preparer->air = (struct air){.brightness = preparer->light.brightness,
                                 .columns = steps->air_columns,
                                 .starts = {steps->air_starts[0], steps->air_starts[1]}};
    preparer->air.levels = carve(carver, grid_size(edges), sizeof(uint32_t));
    preparer->air.table = carve(carver, integral_elements(edges), sizeof(struct moments));
    preparer->air.open = carve(carver, grid_size(air_grid(raw, 1)), sizeof(float));
}

/* With room before them for `earlier` frames, in which the search for stripes keeps the last. */
static float *carve_frames(struct carver *carver, int64_t pixels, int64_t earlier, int64_t frames) {
    float *values = carve(carver, (earlier + frames) * pixels, sizeof(float));
    return values ? values + earlier * pixels : NULL;
}

/* Gives the bytes that transforms may need besides. */
static int64_t carve_buffers(struct preparer *preparer, struct carver *carver) {
    const struct scan *scan = preparer->scan;
    const struct preparation *steps = &preparer->steps;
    const int64_t own_rows = preparer->sizes.rows * steps->row_bin;
    const struct grid raw = {.columns = (int)scan->columns,
                             .rows =
                                 (int)smaller(scan->rows, own_rows + 2 * preparation_margin(steps)),
                             .frames = (int)preparer->sizes.group};
    const int64_t pixels = (int64_t)raw.columns * raw.rows;
    const int64_t columns = scan->columns / steps->bin;
    const int64_t pairs = steps->paganin_spread > 0
                              ? grid_size(preparer_padded_grid(preparer, own_rows, raw.frames))
                              : 0;
    const int64_t earlier = steps->ring_strength > 0 ? 2 : 0;
    preparer->band =
        carve_frames(carver, preparer->sizes.rows * columns, earlier, preparer->sizes.frames);
    preparer->dark = carve(carver, pixels, sizeof(float));
    preparer->open = carve(carver, scan_flat_means(scan) * pixels, sizeof(float));
    preparer->flat_mix = carve(carver, raw.frames, sizeof(float));
    preparer->pairs = carve(carver, pairs, sizeof(struct complex32));
    carve_light(preparer, carver, raw);
    preparer->work = (struct frames){.rows = preparer->light.rows};
    if (needs_own_frames(steps))
        preparer->work.values = carve_frames(carver, pixels, 2, raw.frames);
    if (steps->weighs) {
        preparer->work.weights = carve(carver, grid_size(raw), sizeof(float));
        preparer->weights =
            carve(carver, raw.frames * preparer->sizes.rows * columns, sizeof(float));
    }
    if (steps->zinger_window > 0)
        carve_zingers(preparer, carver, raw);
    if (steps->air_columns > 0)
        carve_air(preparer, carver, raw);
    const bool is_early = finds_stripes_early(steps);
    preparer->rings = (struct rings){
        .device = preparer->device, .strength = steps->ring_strength, .spares_soft = is_early};
    if (steps->ring_strength > 0)
        rings_carve(&preparer->rings, carver, is_early ? raw.rows : preparer->sizes.rows,
                    is_early ? raw.columns : columns);
    for (int i = 0; i < 2 && is_early; i++)
        preparer->blocks[i] =
            carve(carver, RING_BLOCKS * preparer->sizes.rows * columns, sizeof(float));
    return pairs * (int64_t)sizeof(struct complex32);
}

int64_t preparer_bytes(const struct scan *scan, const struct preparation *steps,
                       struct band_sizes sizes) {
    struct preparer trial = {.scan = scan, .steps = *steps, .sizes = sizes};
    struct carver measure = {0};
    const int64_t transforms = carve_buffers(&trial, &measure);
    return carved_bytes(&measure) + transforms;
}

status preparer_create(struct device *device, const struct scan *scan,
                       const struct preparation *steps, struct band_sizes sizes,
                       struct light_limits limits, struct preparer *preparer) {
    assert(steps->bin >= 1 && steps->row_bin >= 1);
    assert(sizes.group == sizes.frames || sizes.group % 2 == 0);
    *preparer = (struct preparer){
        .device = device, .scan = scan, .steps = *steps, .sizes = sizes, .light_limits = limits};
    struct carver measure = {0};
    carve_buffers(preparer, &measure);
    preparer->workspace_bytes = carved_bytes(&measure);
    const status result = device_allocate(device, preparer->workspace_bytes, &preparer->workspace);
    if (!result)
        carve_buffers(preparer, &(struct carver){.block = preparer->workspace});
    return result;
}

void preparer_destroy(struct preparer *preparer) {
    device_release(preparer->device, preparer->workspace, preparer->workspace_bytes);
    *preparer = (struct preparer){0};
}
