#include "run/refine/refine_memory.h"

#include "run/particles/map_maker.h"

/* Larger batches than these are no faster. */
enum { MOST_BATCH = 2048 };
static const int64_t most_batch_pixels = (int64_t)64 << 20;

struct map_shape refine_map_shape(const struct refinement *run, int box) {
    const struct particle_set *set = &run->particles.set;
    return (struct map_shape){.box = box,
                              .slot_box = PARTICLE_LEAST_BOX,
                              .type = set->type,
                              .batch = 1,
                              .transforms = run->job->ranks->rank == 0,
                              .groups = set->groups,
                              .group_count = set->group_count};
}

static struct need sum_of(struct need first, struct need second) {
    return (struct need){.host = first.host + second.host, .device = first.device + second.device};
}

/* Of any global round with that step. */
static struct need grid_need(const struct refinement *run, int batch, double step) {
    const struct round_rules rules = {.symmetry = &run->symmetry,
                                      .step = step,
                                      .max_shift = run->limits.max_shift,
                                      .round = step < COARSEST_GRID ? 2 : 1};
    const struct search_grid grid = expectation_grid(&rules, run->limits.box / 2.0);
    if (run->limits.is_local)
        return (struct need){0};
    return grid_search_need(run->job->context->device, &run->samples, batch, &grid);
}

/* Of a round in the full box, without a global search. Rank 0 also has the three maps, the user's
 * mask, and two more while it masks or sharpens. A reference's transform may take as much again as
 * one of its cubes. */
static struct need round_need(const struct refinement *run, int batch) {
    const struct device *device = run->job->context->device;
    const int box = run->limits.box;
    const struct map_shape shape = refine_map_shape(run, box);
    const struct need maps = {
        .host = (shape.transforms ? 8 : 2) * map_bytes(box) + expectation_bytes(batch),
        .device = device->backend->map->workspace_bytes(device, &shape) +
                  reference_device_bytes(box) + (device->has_own_memory ? cube_bytes(2 * box) : 0)};
    return sum_of(maps, workspace_need(&run->particles.set, &run->samples, batch));
}

static struct need least_need(const void *self, int batch) {
    return sum_of(round_need(self, batch), grid_need(self, batch, COARSEST_GRID));
}

/* Gives the resident images. A finer global search comes before those, as it changes the result. */
static int64_t share_out(struct refinement *run, struct step_size size, struct need *taken) {
    struct budget *budget = &run->job->budget;
    const struct particle_set *set = &run->particles.set;
    const int64_t slots = PIPELINE_INPUT_SLOTS * (int64_t)size.batch * particle_image_bytes(set);
    struct need need = size.need;
    run->limits.finest_grid = COARSEST_GRID;
    while (run->limits.finest_grid > 1.01 * FINEST_GRID) {
        struct need finer = sum_of(round_need(run, size.batch),
                                   grid_need(run, size.batch, run->limits.finest_grid / 2));
        finer.device += slots;
        if (!budget_fits(budget, finer))
            break;
        need = (struct need){larger(need.host, finer.host), larger(need.device, finer.device)};
        run->limits.finest_grid /= 2;
    }
    budget_take(budget, need);
    const int64_t rows = range_length(particle_slab(set, run->job->ranks));
    const int64_t room = larger(0, budget_device_left(budget)) / spectrum_bytes(&run->samples);
    const int64_t resident = room >= rows ? rows : room / size.batch * size.batch;
    budget_give_back(budget, need);
    /* The pipeline takes its slots itself. */
    need.device += resident * spectrum_bytes(&run->samples) - slots;
    budget_take(budget, need);
    *taken = sum_of(*taken, need);
    return resident;
}

status refine_fit_memory(struct refinement *run, struct need *taken) {
    struct job *job = run->job;
    const struct particle_set *set = &run->particles.set;
    const int64_t rows = range_length(particle_slab(set, job->ranks));
    const int64_t pixels = (int64_t)particle_slot_box(set) * particle_slot_box(set);
    const struct need tables = {.host = particle_file_bytes(&run->particles) +
                                        set->count * (int64_t)sizeof(struct belief)};
    budget_take(&job->budget, tables);
    *taken = sum_of(*taken, tables);
    struct step_size size = {0};
    int64_t resident = 0;
    status result = STATUS_OK;
    run->limits.finest_grid = FINEST_GRID;
    if (rows > 0) {
        const int best = (int)clamped(most_batch_pixels / pixels, 1, smaller(MOST_BATCH, rows));
        size = particle_fit_step(&job->budget, set, best, least_need, run);
        result = map_check_memory(&job->budget, set->box, size.need);
    }
    if (!result && rows > 0)
        resident = share_out(run, size, taken);
    if (!result)
        result = image_store_open(job, &run->particles, &run->samples, size.batch, resident,
                                  &run->images);
    result = ranks_agree(job->ranks, result);
    if (!result)
        ranks_reduce(job->ranks, &run->limits.finest_grid, 1, SAMPLE_FLOAT64, REDUCE_MAX);
    return result;
}
