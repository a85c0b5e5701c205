#include "particles/post/half_maps.h"

#include "core/memory.h"
#include "particles/backend.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

static struct grid ring_grid(int box) {
    return (struct grid){.columns = box / 2 + 1, .rows = box, .frames = 1};
}

static void lay_out(struct half_maps *maps, struct carver *carver) {
    const int box = maps->box;
    for (int half = 0; half < 2; half++) {
        maps->halves[half] = carve(carver, grid_size(map_grid(box)), sizeof(float));
        maps->cubes[half] = (struct cube){.side = box, .data = carve(carver, cube_bytes(box), 1)};
    }
    maps->mask = carve(carver, grid_size(map_grid(box)), sizeof(float));
    maps->weights = carve(carver, box / 2 + 1, sizeof(float));
    maps->rings = carve(carver, grid_size(ring_grid(box)), sizeof *maps->rings);
}

static status copy_map(const struct half_maps *maps, float *target, const float *source) {
    const struct grid grid = map_grid(maps->box);
    return passes_copy(maps->device, grid_array(grid, SAMPLE_FLOAT32, target),
                       grid_array(grid, SAMPLE_FLOAT32, source), NULL);
}

status half_maps_open(struct device *device, int box, const float *first, const float *second,
                      struct half_maps *maps) {
    *maps = (struct half_maps){.device = device, .box = box};
    struct carver measure = {0};
    lay_out(maps, &measure);
    maps->bytes = carved_bytes(&measure);
    status result = device_allocate(device, maps->bytes, (void **)&maps->block);
    if (result)
        return result;
    lay_out(maps, &(struct carver){.block = maps->block});
    return half_maps_take(maps, first, second);
}

status half_maps_take(struct half_maps *maps, const float *first, const float *second) {
    const status result = copy_map(maps, maps->halves[0], first);
    if (result)
        return result;
    return copy_map(maps, maps->halves[1], second);
}

void half_maps_close(struct half_maps *maps) {
    device_release(maps->device, maps->block, maps->bytes);
    maps->block = NULL;
}

static status transform(const struct half_maps *maps, struct cube cube, bool inverse) {
    return maps->device->backend->map->transform_cube(maps->device, cube, inverse);
}

/* What undoes the gain of a transform and its inverse. */
static float round_trip_scale(int box) {
    return (float)pow(box, -3);
}

static status randomise_phases(const struct half_maps *maps, struct comparison how, int half) {
    const struct cube_randomise_pass pass = {.cube = maps->cubes[half],
                                             .radius = how.random_from,
                                             .key = scramble(scramble(how.seed) + (uint32_t)half),
                                             .scale = round_trip_scale(maps->box)};
    const status result = transform(maps, pass.cube, false);
    if (result)
        return result;
    maps->device->backend->passes->cube_randomise(maps->device, &pass, spectrum_grid(maps->box));
    return transform(maps, pass.cube, true);
}

static status transform_half(const struct half_maps *maps, struct comparison how, int half) {
    const struct passes *passes = maps->device->backend->passes;
    const struct cube cube = maps->cubes[half];
    const struct cube_load_pass load = {
        .first = maps->halves[half], .second = maps->halves[half], .cube = cube};
    passes->cube_load(maps->device, &load, map_grid(maps->box));
    const status result = how.random_from > 0 ? randomise_phases(maps, how, half) : STATUS_OK;
    if (result)
        return result;
    /* A map's first corner has the solvent's level. */
    const struct cube_mask_pass mask = {
        .mask = maps->mask, .solvent = maps->halves[half], .cube = cube};
    if (how.is_masked)
        passes->cube_mask(maps->device, &mask, map_grid(maps->box));
    return transform(maps, cube, false);
}

static void add_rings(const struct shell_sums *rings, struct grid grid, struct shell_sums *shells) {
    memset(shells, 0, (size_t)grid.columns * sizeof *shells);
    for (int64_t i = 0; i < grid_size(grid); i++) {
        struct shell_sums *shell = &shells[i % grid.columns];
        shell->count += rings[i].count;
        shell->cross += rings[i].cross;
        shell->first += rings[i].first;
        shell->second += rings[i].second;
        shell->products += rings[i].products;
        shell->amplitude += rings[i].amplitude;
    }
}

status half_maps_compare(struct half_maps *maps, struct comparison how, struct shell_sums *shells) {
    struct device *device = maps->device;
    const struct grid grid = ring_grid(maps->box);
    struct shell_sums *rings = memory_zeroed(grid_size(grid), sizeof *rings);
    if (!rings)
        return fail_memory("the FSC");
    status result = passes_begin(device);
    for (int half = 0; half < 2 && !result; half++)
        result = transform_half(maps, how, half);
    if (!result) {
        const struct cube_rings_pass pass = {
            .first = maps->cubes[0], .second = maps->cubes[1], .sums = maps->rings};
        device->backend->passes->cube_rings(device, &pass, grid);
        device_copy_bytes(device, rings, maps->rings, grid_size(grid) * (int64_t)sizeof *rings);
        result = passes_finish(device, NULL);
    }
    if (!result)
        add_rings(rings, grid, shells);
    free(rings);
    return result;
}

status half_maps_filter(struct half_maps *maps, const float *weights, double growth, float *map) {
    struct device *device = maps->device;
    const struct passes *passes = device->backend->passes;
    const int box = maps->box;
    const struct cube cube = maps->cubes[0];
    const struct cube_load_pass load = {
        .first = maps->halves[0], .second = maps->halves[1], .cube = cube};
    const struct cube_filter_pass filter = {.cube = cube,
                                            .weights = maps->weights,
                                            .growth = (float)growth,
                                            .scale = round_trip_scale(box)};
    const struct cube_store_pass store = {.cube = cube, .map = (float *)maps->cubes[1].data};
    status result = passes_begin(device);
    if (result)
        return result;
    device_copy_bytes(device, maps->weights, weights, (box / 2 + 1) * (int64_t)sizeof *weights);
    passes->cube_load(device, &load, map_grid(box));
    result = transform(maps, cube, false);
    if (result)
        return result;
    passes->cube_filter(device, &filter, spectrum_grid(box));
    result = transform(maps, cube, true);
    if (result)
        return result;
    passes->cube_store(device, &store, map_grid(box));
    return copy_map(maps, map, store.map);
}

status half_maps_draw_mask(struct half_maps *maps, struct mask_outline outline, float *mask) {
    struct device *device = maps->device;
    const struct passes *passes = device->backend->passes;
    const struct grid grid = map_grid(maps->box);
    const status result = passes_begin(device);
    if (result)
        return result;
    const struct mask_seed_pass seed = {
        .cube = maps->cubes[0], .threshold = outline.threshold, .sign = outline.sign};
    passes->mask_seed(device, &seed, grid);
    for (int axis = 0; axis < 3; axis++) {
        const struct mask_spread_pass spread = {.from = maps->cubes[axis % 2],
                                                .to = maps->cubes[1 - axis % 2],
                                                .reach = (int)(outline.margin + outline.edge)};
        passes->mask_spread(device, &spread, grid);
    }
    const struct mask_soften_pass soften = {.squared_distances = maps->cubes[1],
                                            .margin = outline.margin,
                                            .edge = outline.edge,
                                            .mask = maps->mask};
    passes->mask_soften(device, &soften, grid);
    return copy_map(maps, mask, maps->mask);
}

status half_maps_take_mask(struct half_maps *maps, const float *mask) {
    return copy_map(maps, maps->mask, mask);
}
