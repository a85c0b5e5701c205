#include "tomo/prepare/rings.h"

/* One search for stripes. */
struct search {
    int slope_half, slope_stride;              /* as in ring_jumps_pass */
    int half;                                  /* stripes up to this wide are found */
    int pool_half;                             /* as in ring_pool_pass */
    float edge_times;                          /* as in ring_edges_pass; 0 leaves that out */
    bool sets_level;                           /* it measures the usual size of a row's stripes */
    float bend_times, twin_times, level_times; /* as in ring_take_pass */
};

static const struct search wide = {
    .slope_half = 3, .slope_stride = 1, .half = 30, .edge_times = 5, .twin_times = 4};
static const struct search narrow = {.slope_half = 3,
                                     .slope_stride = 1,
                                     .half = 3,
                                     .sets_level = true,
                                     .bend_times = 3,
                                     .twin_times = 4,
                                     .level_times = 6};
static const struct search leftover = {.slope_half = 2,
                                       .slope_stride = 1,
                                       .half = 2,
                                       .bend_times = 3,
                                       .twin_times = 4,
                                       .level_times = 2};
static const struct search medium = {
    .slope_half = 5, .slope_stride = 1, .half = 6, .bend_times = 8, .level_times = 3};
static const struct search soft = {
    .slope_half = 7, .slope_stride = 3, .half = 20, .level_times = 3};
static const struct search partial = {
    .slope_half = 2, .slope_stride = 1, .half = 2, .pool_half = RING_BLOCKS / 8, .bend_times = 4};

void rings_carve(struct rings *rings, struct carver *carver, int64_t rows, int64_t columns) {
    float **const arrays[] = {&rings->raw,   &rings->original, &rings->means,  &rings->sorted,
                              &rings->spare, &rings->pooled,   &rings->stripes};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = carve(carver, RING_BLOCKS * rows * columns, sizeof(float));
    rings->levels = carve(carver, rows, sizeof(float));
    rings->ranks = carve(carver, RING_BLOCKS * rows * columns, 1);
    rings->dead = carve(carver, rows * columns, 1);
    rings->is_centred = carve(carver, rows * columns, 1);
}

static struct grid one_block(const struct rings *rings) {
    return (struct grid){.columns = rings->grid.columns, .rows = rings->grid.rows, .frames = 1};
}

/* From `spare` to `target`. */
static void pool(const struct rings *rings, int half, float *target) {
    rings->device->backend->passes->ring_pool(
        rings->device,
        &(struct ring_pool_pass){
            .grid = rings->grid, .values = rings->spare, .half = half, .pooled = target},
        half > 0 ? rings->grid : one_block(rings));
}

static void bend(const struct rings *rings, const float *values, const float *stripes,
                 bool by_block, float *target) {
    rings->device->backend->passes->ring_bends(rings->device,
                                               &(struct ring_bends_pass){.grid = rings->grid,
                                                                         .values = values,
                                                                         .stripes = stripes,
                                                                         .by_block = by_block,
                                                                         .bends = target},
                                               rings->grid);
}

static void find_stripes(const struct rings *rings, const struct search *search,
                         const float *means) {
    const struct passes *passes = rings->device->backend->passes;
    const struct grid grid = rings->grid;
    const struct grid found = search->pool_half > 0 ? grid : one_block(rings);
    passes->ring_jumps(rings->device,
                       &(struct ring_jumps_pass){.grid = grid,
                                                 .means = means,
                                                 .half = search->slope_half,
                                                 .stride = search->slope_stride,
                                                 .jumps = rings->spare},
                       grid);
    pool(rings, search->pool_half, rings->pooled);
    if (search->edge_times > 0) {
        bend(rings, means, NULL, false, rings->spare);
        pool(rings, search->pool_half, rings->stripes);
        passes->ring_edges(rings->device,
                           &(struct ring_edges_pass){.grid = grid,
                                                     .jumps = rings->pooled,
                                                     .bends = rings->stripes,
                                                     .axis = rings->axis,
                                                     .times = search->edge_times / rings->strength,
                                                     .edges = rings->spare},
                           found);
    }
    const int half =
        (int)clamped(lroundf((float)search->half * rings->strength), 1, RING_MOST_HALF);
    passes->ring_stripes(
        rings->device,
        &(struct ring_stripes_pass){.grid = grid,
                                    .jumps = search->edge_times > 0 ? rings->spare : rings->pooled,
                                    .half = half,
                                    .stripes = rings->stripes},
        found);
}

static void take_stripes(const struct rings *rings, const struct search *search, float *means) {
    const struct grid grid = rings->grid;
    const bool by_block = search->pool_half > 0;
    find_stripes(rings, search, means);
    if (search->bend_times > 0) {
        bend(rings, means, rings->stripes, by_block, rings->spare);
        pool(rings, search->pool_half, rings->pooled);
    }
    if (search->sets_level)
        rings->device->backend->passes->ring_level(
            rings->device,
            &(struct ring_level_pass){
                .grid = grid, .stripes = rings->stripes, .levels = rings->levels},
            (struct grid){.columns = 1, .rows = grid.rows, .frames = 1});
    rings->device->backend->passes->ring_take(
        rings->device,
        &(struct ring_take_pass){.grid = grid,
                                 .stripes = rings->stripes,
                                 .bends = rings->pooled,
                                 .levels = rings->levels,
                                 .by_block = by_block,
                                 .bend_times = search->bend_times / rings->strength,
                                 .twin_times = search->twin_times,
                                 .level_times = search->level_times * rings->strength,
                                 .axis = rings->axis,
                                 .means = means},
        grid);
}

static void refine(const struct rings *rings, int pool_half) {
    bend(rings, rings->means, NULL, false, rings->sorted);
    bend(rings, rings->sorted, NULL, false, rings->spare);
    pool(rings, pool_half, rings->pooled);
    rings->device->backend->passes->ring_refine(
        rings->device,
        &(struct ring_refine_pass){.grid = rings->grid,
                                   .fourth_differences = rings->pooled,
                                   .original = rings->original,
                                   .by_block = pool_half > 0,
                                   .means = rings->means},
        rings->grid);
}

/* Each column's blocks by value, from `means` to `sorted`; or back. */
static void sort(const struct rings *rings, bool undoes) {
    rings->device->backend->passes->ring_sort(rings->device,
                                              &(struct ring_sort_pass){.grid = rings->grid,
                                                                       .undoes = undoes,
                                                                       .ranks = rings->ranks,
                                                                       .means = rings->means,
                                                                       .sorted = rings->sorted},
                                              rings->grid);
}

static void spare_centred_rims(const struct rings *rings) {
    const struct passes *passes = rings->device->backend->passes;
    const struct grid grid = rings->grid;
    passes->ring_rims(
        rings->device,
        &(struct ring_rims_pass){.grid = grid, .values = rings->original, .rims = rings->spare},
        grid);
    pool(rings, 0, rings->pooled);
    passes->ring_centred(rings->device,
                         &(struct ring_centred_pass){.grid = grid,
                                                     .rims = rings->pooled,
                                                     .levels = rings->levels,
                                                     .original = rings->original,
                                                     .axis = rings->axis,
                                                     .is_centred = rings->is_centred},
                         one_block(rings));
    passes->ring_spare(rings->device,
                       &(struct ring_spare_pass){.grid = grid,
                                                 .is_centred = rings->is_centred,
                                                 .levels = rings->levels,
                                                 .original = rings->original,
                                                 .means = rings->means},
                       one_block(rings));
}

void rings_gather(struct rings *rings, const float *sinograms, struct grid grid, int64_t first,
                  int64_t total) {
    assert(first >= 0 && first + grid.frames <= total);
    const int64_t blocks = smaller(RING_BLOCKS, total);
    const int first_block = (int)(((first + 1) * blocks - 1) / total);
    const int last_block = (int)(((first + grid.frames) * blocks - 1) / total);
    rings->grid = (struct grid){.columns = grid.columns, .rows = grid.rows, .frames = (int)blocks};
    rings->device->backend->passes->ring_blocks(
        rings->device,
        &(struct ring_blocks_pass){.grid = grid,
                                   .first = (int)first,
                                   .total = (int)total,
                                   .first_block = first_block,
                                   .blocks = (int)blocks,
                                   .sinograms = sinograms,
                                   .means = rings->raw,
                                   .changes = rings->spare,
                                   .jitters = rings->pooled},
        (struct grid){
            .columns = grid.columns, .rows = grid.rows, .frames = last_block + 1 - first_block});
}

/* Makes `dead` and `original`, and a copy of that to work on. */
static void mend_dead(const struct rings *rings, int64_t total) {
    const struct passes *passes = rings->device->backend->passes;
    struct device *device = rings->device;
    const struct grid grid = rings->grid;
    const int64_t bytes = grid_size(grid) * (int64_t)sizeof(float);
    float *changes = rings->spare;
    float *jitters = rings->pooled;
    /* The mean jitter of n projections of noise scatters by about 1/√n. */
    const float most_jitter = 1 + fmaxf(0.5F, 6 / sqrtf((float)total)) / sqrtf(rings->strength);
    passes->ring_total(device, &(struct ring_total_pass){.grid = grid, .values = changes},
                       one_block(rings));
    passes->ring_total(device, &(struct ring_total_pass){.grid = grid, .values = jitters},
                       one_block(rings));
    passes->ring_dead(device,
                      &(struct ring_dead_pass){.grid = grid,
                                               .changes = changes,
                                               .jitters = jitters,
                                               .most_jitter = most_jitter,
                                               .dead = rings->dead},
                      one_block(rings));
    device_copy_bytes(device, rings->original, rings->raw, bytes);
    passes->ring_mend(
        device,
        &(struct ring_mend_pass){.grid = grid, .dead = rings->dead, .values = rings->original},
        grid);
    device_copy_bytes(device, rings->means, rings->original, bytes);
}

void rings_find(struct rings *rings, int64_t total, struct mirror_line axis) {
    rings->axis = axis;
    mend_dead(rings, total);
    take_stripes(rings, &wide, rings->means);
    take_stripes(rings, &narrow, rings->means);
    for (int round = 0; round < 5; round++) {
        if (round == 3)
            take_stripes(rings, &leftover, rings->means);
        refine(rings, 0);
    }
    take_stripes(rings, &medium, rings->means);
    for (int round = 0; round < 2 && !rings->spares_soft; round++)
        take_stripes(rings, &soft, rings->means);
    /* Stripes that come with part of the values, and then those that come with part of the angles.
     */
    sort(rings, false);
    take_stripes(rings, &partial, rings->sorted);
    sort(rings, true);
    take_stripes(rings, &partial, rings->means);
    refine(rings, partial.pool_half);
    spare_centred_rims(rings);
}

void rings_apply(const struct rings *rings, const float *before, const float *after,
                 float *sinograms, struct grid grid, int64_t first, int64_t total) {
    rings->device->backend->passes->ring_apply(
        rings->device,
        &(struct ring_apply_pass){.grid = grid,
                                  .first = (int)first,
                                  .total = (int)total,
                                  .blocks = rings->grid.frames,
                                  .original = before,
                                  .means = after,
                                  .sinograms = sinograms},
        grid);
}
