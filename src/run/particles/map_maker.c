#include "run/particles/map_maker.h"

#include "core/clock.h"
#include "core/observer.h"
#include "particles/backend.h"
#include "particles/map.h"
#include "run/particles/input/screening.h"
#include "run/particles/map_checkpoint.h"
#include "run/particles/map_resolution.h"

#include <stdio.h>
#include <stdlib.h>

struct maker {
    const struct job *job;
    const struct particle_file *file;
    const struct map_backend *backend;
    void *plan;
};

static struct map_shape shape_of(const struct maker *maker, int batch) {
    return (struct map_shape){.box = maker->file->set.box,
                              .slot_box = particle_slot_box(&maker->file->set),
                              .groups = maker->file->set.groups,
                              .group_count = maker->file->set.group_count,
                              .type = maker->file->set.type,
                              .batch = batch,
                              .transforms = maker->job->ranks->rank == 0};
}

static struct need need_of(const void *self, int batch) {
    const struct maker *maker = self;
    const struct device *device = maker->job->context->device;
    const struct map_shape shape = shape_of(maker, batch);
    /* The three maps, a mask and a sharpened map. Once the plan is gone, their post-processing
     * takes less of the device than that did. */
    return (struct need){.host = shape.transforms ? 5 * map_bytes(shape.box) : 0,
                         .device = device->backend->map->workspace_bytes(device, &shape)};
}

void map_warn_of_halves(struct observer *observer, const int64_t halves[2]) {
    const int64_t least = smaller(halves[0], halves[1]);
    const int64_t most = larger(halves[0], halves[1]);
    if (least == 0)
        log_warning(observer,
                    "all particles are in half %d, so the other half map is empty and the FSC is 0",
                    halves[0] == 0 ? 2 : 1);
    else if (most > 2 * least + 10)
        log_warning(observer,
                    "the halves are unequal, with %lld and %lld particles, so the FSC makes the "
                    "map look worse than it is",
                    (long long)halves[0], (long long)halves[1]);
}

void map_count_halves(struct observer *observer, const struct particle_set *set,
                      int64_t halves[2]) {
    halves[0] = halves[1] = 0;
    for (int64_t row = 0; row < set->count; row++)
        halves[set->particles[row].half] += set->particles[row].fault == IMAGE_SOUND;
    map_warn_of_halves(observer, halves);
}

struct step_size map_fit(const struct job *job, const struct particle_file *file) {
    const struct maker maker = {.job = job, .file = file};
    const int best = particle_batch(job, &file->set, particle_slab(&file->set, job->ranks));
    return particle_fit_step(&job->budget, &file->set, best, need_of, &maker);
}

status map_check_memory(const struct budget *budget, int box, struct need need) {
    char what[32];
    snprintf(what, sizeof what, "a box of %d", box);
    return budget_check(budget, need, what);
}

/* The least box above `done` among the groups; 0 if there is none. */
static int next_box(const struct particle_set *set, int done) {
    int next = 0;
    for (int i = 0; i < set->group_count; i++)
        if (set->groups[i].box > done && (next == 0 || set->groups[i].box < next))
            next = set->groups[i].box;
    return next;
}

/* Inserts the sound images, one box at a time. */
static status insert(void *self, struct range rows, const void *images, double *seconds) {
    const struct maker *maker = self;
    const struct particle_set *set = &maker->file->set;
    status result = STATUS_OK;
    *seconds = 0;
    for (int box = next_box(set, 0); box > 0 && !result; box = next_box(set, box)) {
        int32_t picks[PARTICLE_MOST_IN_A_BATCH];
        struct map_batch batch = {
            .box = box, .picks = picks, .images = images, .particles = set->particles + rows.start};
        for (int i = 0; i < range_length(rows); i++)
            if (!batch.particles[i].fault && set->groups[batch.particles[i].group].box == box)
                picks[batch.count++] = i;
        double taken = 0;
        if (batch.count > 0)
            result = maker->backend->insert(maker->plan, &batch, &taken);
        *seconds += taken;
    }
    return result;
}

/* Collective. Leaves the sums of all ranks with rank 0. */
static status add_particles(struct job *job, const struct maker *maker,
                            const struct particle_feed *feed, const struct claim *output) {
    const struct map_sums sums = {.job = job,
                                  .box = maker->file->set.box,
                                  .cells = maker->plan ? maker->backend->sums(maker->plan) : NULL};
    status result =
        output ? map_checkpoint_feed(&sums, feed, output) : particle_feed_run(job, feed);
    job_end_phase(job, PHASE_PIPELINE);
    if (!result)
        result = screening_share(job->ranks, maker->file);
    return result ? result : map_sums_gather(&sums);
}

status map_transform_sums(const struct job *job, void *plan, const char *path,
                          const struct symmetry *symmetry, struct map_result *result) {
    const struct map_backend *backend = job->context->device->backend->map;
    const int box = result->box;
    const int threads = job->threads;
    float rotations[SYMMETRY_MOST_ORDER * 9];
    for (int i = 0; i < symmetry->order * 9; i++)
        rotations[i] = (float)symmetry->rotations[i / 9].m[i / 3 % 3][i % 3];
    for (int i = 0; i < MAP_COUNT; i++) {
        result->maps[i] = memory_map(map_bytes(box));
        if (!result->maps[i])
            return fail_memory("the maps");
        memory_touch((char *)result->maps[i], map_bytes(box), threads);
        const int first_half = i == MAP_HALF2 ? 1 : 0;
        const int halves = i == MAP_FULL ? 2 : 1;
        float total = 0;
        const status made = backend->transform(plan, first_half, halves, rotations, symmetry->order,
                                               result->maps[i], &total);
        if (made)
            return made;
        map_finish(result->maps[i], box, total, threads);
    }
    if (!isfinite(result->maps[MAP_FULL][0]))
        return fail_input("%s: the images' values are so large that the map overflows", path);
    return STATUS_OK;
}

status map_make(struct job *job, const struct particle_file *file, const struct symmetry *symmetry,
                int batch, const struct claim *output, struct map_result *result) {
    const struct particle_set *set = &file->set;
    struct maker maker = {.job = job, .file = file};
    const struct particle_feed feed = {.file = file,
                                       .slab = particle_slab(set, job->ranks),
                                       .batch = batch,
                                       .is_quiet = !output,
                                       .take = insert,
                                       .self = &maker};
    assert((batch > 0) == (range_length(feed.slab) > 0));
    *result = (struct map_result){.box = set->box, .pixel_size = particle_pixel_size(set)};
    const struct need need = batch > 0 ? need_of(&maker, batch) : (struct need){0};
    budget_take(&job->budget, need);
    status made = STATUS_OK;
    if (batch > 0) {
        const struct map_shape shape = shape_of(&maker, batch);
        maker.backend = job->context->device->backend->map;
        made = maker.backend->plan(job->context->device, &shape, &maker.plan);
    }
    made = ranks_agree(job->ranks, made);
    job_end_phase(job, PHASE_PLAN);
    if (!made)
        made = add_particles(job, &maker, &feed, output);
    const bool has_sums = maker.backend && job->ranks->rank == 0;
    const double start = clock_seconds();
    if (!made && has_sums)
        made = map_transform_sums(job, maker.plan, file->path, symmetry, result);
    if (maker.backend)
        maker.backend->destroy(maker.plan);
    if (!made && has_sums)
        made = map_find_resolution(job, set, symmetry, result);
    job->busy[STAGE_COMPUTE] += clock_seconds() - start;
    budget_give_back(&job->budget, need);
    job_end_phase(job, PHASE_FINISH);
    return ranks_agree(job->ranks, made);
}

void map_result_keep_halves(struct map_result *result) {
    memory_unmap(result->maps[MAP_FULL], map_bytes(result->box));
    result->maps[MAP_FULL] = NULL;
}

void map_result_free(struct map_result *result) {
    for (int i = 0; i < MAP_COUNT; i++) {
        memory_unmap(result->maps[i], map_bytes(result->box));
        result->maps[i] = NULL;
    }
    free(result->mask);
    free(result->sharpened);
    result->mask = result->sharpened = NULL;
}
