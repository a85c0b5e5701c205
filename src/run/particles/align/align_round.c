#include "run/particles/align/align_round.h"

#include "core/clock.h"
#include "particles/align/classes.h"
#include "particles/references.h"
#include "run/particles/input/halves.h"
#include "run/particles/input/screening.h"
#include "run/particles/map_maker.h"
#include "run/particles/map_resolution.h"

#include <assert.h>
#include <stdlib.h>

/* Å: what a start is filtered to when rounds follow, so that its detail cannot return as theirs. */
static const double usual_lowpass = 60;

/* About what the output adds to a row of the table: up to ten numbers, and two names. */
static const int64_t output_row_bytes = 256;

struct sizing {
    const struct job *job;
    struct align_shape shape;
};

/* The search, and the map that it is given; rank 0 keeps both halves for the next round. */
static struct need need_of_search(const void *self, int batch) {
    const struct sizing *sizing = self;
    const struct job *job = sizing->job;
    struct align_shape shape = sizing->shape;
    shape.batch = batch;
    struct need need = search_need(job->context->device, &shape);
    const bool keeps_halves = job->ranks->rank == 0 && job->settings->align.iterations > 1;
    if (shape.has_map)
        need.host += (keeps_halves ? 2 : 1) * map_bytes(shape.box);
    return need;
}

static struct step_size fit_search(const struct job *job, const struct particle_set *set,
                                   const struct align_shape *shape) {
    const int64_t most =
        (int64_t)job->context->device->backend->tuning.searches_per_thread * job->threads;
    const int best = (int)smaller(most, particle_batch(job, set, particle_slab(set, job->ranks)));
    const struct sizing sizing = {.job = job, .shape = *shape};
    return particle_fit_step(&job->budget, set, best, need_of_search, &sizing);
}

status align_fit_memory(struct job *job, const struct particle_file *particles,
                        struct align_target *target, struct need *taken) {
    const struct particle_set *set = &particles->set;
    struct align_shape *shape = &target->space.shape;
    struct budget *budget = &job->budget;
    const int64_t tables = particle_file_bytes(particles) + particle_file_bytes(&target->file) +
                           set->count * (int64_t)sizeof(struct found_pose);
    const int64_t references = shape->has_map ? 0 : search_reference_bytes(shape);
    *taken = (struct need){.host = tables + references};
    budget_take(budget, *taken);
    if (range_length(particle_slab(set, job->ranks)) == 0)
        return STATUS_OK;
    struct step_size search = fit_search(job, set, shape);
    while (!budget_fits(budget, search.need) &&
           coarse_grid_finest(shape).radius > COARSE_LEAST_RADIUS) {
        shape->most_radius = coarse_grid_finest(shape).radius - 1;
        search = fit_search(job, set, shape);
    }
    const struct step_size map = shape->has_map ? map_fit(job, particles) : (struct step_size){0};
    shape->batch = search.batch;
    target->map_batch = map.batch;

    /* A refusal names the larger step, so that the next try has enough for both. */
    const bool map_is_larger =
        map.need.host + map.need.device > search.need.host + search.need.device;
    status result = map_is_larger ? map_check_memory(budget, set->box, map.need) : STATUS_OK;
    if (!result)
        result = budget_check(budget, search.need, "this search");
    if (!result)
        result = map_check_memory(budget, set->box, map.need);
    if (result || job->ranks->rank != 0)
        return result;
    const int64_t maps = shape->has_map ? MAP_COUNT * map_bytes(set->box) : 0;
    return budget_check(budget, (struct need){.host = maps + set->count * output_row_bytes},
                        "the output's table");
}

/* This rank's search, and the particles that pass through it. */
struct pass {
    struct job *job;
    const struct particle_file *file;
    struct search *search; /* NULL on a rank with no particles */
    int batch;
    int half;
    struct contrast_sums *contrast; /* NULL where it is not tested */
    struct alignment *found;
};

static struct search_batch batch_of(const struct pass *pass, struct range rows,
                                    const void *images) {
    return (struct search_batch){.count = (int)range_length(rows),
                                 .images = images,
                                 .particles = pass->file->set.particles + rows.start,
                                 .half = pass->half,
                                 .contrast = pass->contrast};
}

static status search_batch(void *self, struct range rows, const void *images, double *seconds) {
    const struct pass *pass = self;
    const double start = clock_seconds();
    const struct search_batch batch = batch_of(pass, rows, images);
    const status result = search_find_poses(pass->search, &batch, pass->found->poses + rows.start);
    *seconds = clock_seconds() - start;
    return result;
}

static status add_batch(void *self, struct range rows, const void *images, double *seconds) {
    const struct pass *pass = self;
    const double start = clock_seconds();
    const struct search_batch batch = batch_of(pass, rows, images);
    const status result =
        search_add_to_classes(pass->search, &batch, pass->found->poses + rows.start);
    *seconds = clock_seconds() - start;
    return result;
}

static struct particle_feed feed_of(struct pass *pass) {
    return (struct particle_feed){.file = pass->file,
                                  .slab = particle_slab(&pass->file->set, pass->job->ranks),
                                  .batch = pass->batch,
                                  .self = pass};
}

/* Collective. Finds the poses of one half, or of both, against a map with its `gains`; or, with no
 * gains, against 2D references. */
static status search_particles(struct pass *pass, int half, const float *images,
                               const float *gains) {
    struct job *job = pass->job;
    status result = STATUS_OK;
    if (pass->search) {
        result = gains ? search_set_map(pass->search, images, gains)
                       : search_set_references(pass->search, images);
        pass->found->grid = search_grid(pass->search);
    }
    result = ranks_agree(job->ranks, result);
    job_end_phase(job, PHASE_PLAN);
    if (result)
        return result;
    const double start = clock_seconds();
    struct particle_feed feed = feed_of(pass);
    feed.take = search_batch;
    feed.progress = &pass->found->progress;
    feed.done_before = pass->found->progress.done;
    pass->half = half;
    result = particle_feed_run(job, &feed);
    pass->found->search_seconds += clock_seconds() - start;
    const struct particle_set *set = &pass->file->set;
    for (int64_t row = 0; row < set->count; row++)
        pass->found->searched += half == BOTH_HALVES || set->particles[row].half == half;
    job_end_phase(job, PHASE_PIPELINE);
    return result;
}

/* Collective. */
static status search_start_map(struct pass *pass, const float *map) {
    const struct job *job = pass->job;
    const struct align_settings *asked = &job->settings->align;
    const struct particle_set *set = &pass->file->set;
    double lowpass = asked->lowpass;
    if (lowpass == 0 && asked->iterations > 1)
        lowpass = usual_lowpass;
    if (lowpass > 0)
        log_info(job->observer, "the map is low-passed to %g Å", lowpass);
    const double radius = lowpass > 0 ? set->box * set->pixel_size / lowpass : INFINITY;
    double own = 0;
    const status result =
        ranks_agree(job->ranks, map_find_lowpass(map, set->box, job->threads, &own));
    if (result)
        return result;
    pass->found->lowpass = fmin(radius, own);
    float gains[PARTICLE_MOST_BOX / 2 + 2];
    gains_of_lowpass(set->box, radius, gains);
    return search_particles(pass, BOTH_HALVES, map, gains);
}

/* Collective. Each half meets only its own map, which rank 0 sends to the others. */
static status search_half_maps(struct pass *pass) {
    const struct ranks *ranks = pass->job->ranks;
    struct map_result *maps = &pass->found->maps;
    const int box = pass->file->set.box;
    const int64_t pixels = (int64_t)box * box;
    ranks_broadcast(ranks, maps->fsc, sizeof maps->fsc);
    float gains[PARTICLE_MOST_BOX / 2 + 2];
    gains_of_fsc(box, maps->fsc, gains);
    float *received = ranks->rank == 0 ? NULL : memory_map(map_bytes(box));
    status result =
        ranks_agree(ranks, ranks->rank == 0 || received ? STATUS_OK : fail_memory("a map"));
    for (int half = 0; half < 2 && !result; half++) {
        float *map = ranks->rank == 0 ? maps->maps[MAP_HALF1 + half] : received;
        for (int z = 0; z < box; z++)
            ranks_broadcast(ranks, map + z * pixels, (size_t)pixels * sizeof *map);
        result = search_particles(pass, half, map, gains);
    }
    memory_unmap(received, map_bytes(box));
    return result;
}

/* Collective. Each rank has its own poses and zeros for the rest, and gets them all. */
static void share_poses(const struct ranks *ranks, struct found_pose *poses, int64_t count) {
    enum { FIELDS = sizeof(struct found_pose) / sizeof(double), AT_ONCE = 1 << 20 };
    for (int64_t first = 0; first < count; first += AT_ONCE)
        ranks_reduce(ranks, poses + first, (int)smaller(AT_ONCE, count - first) * FIELDS,
                     SAMPLE_FLOAT64, REDUCE_SUM);
}

/* Collective. The averages replace the references. */
static status average_classes(const struct pass *pass, struct align_target *target) {
    const struct ranks *ranks = pass->job->ranks;
    const struct align_shape *shape = &target->space.shape;
    const int box = shape->box;
    const int64_t pixels = (int64_t)box * box;
    float *sums = memory_zeroed(shape->references * pixels, sizeof *sums);
    status result = sums ? STATUS_OK : fail_memory("the averages");
    if (!result && pass->search)
        result = search_take_class_sums(pass->search, sums);
    result = ranks_agree(ranks, result);
    for (int i = 0; i < shape->references && !result; i++)
        ranks_reduce(ranks, sums + i * pixels, (int)pixels, SAMPLE_FLOAT32, REDUCE_SUM);
    if (!result && shape->has_ctf)
        result = images_filter(sums, shape->references, box, target->space.typical_ctf, true,
                               pass->job->threads);
    poses_count_classes(pass->found->poses, pass->file->set.count, shape->references,
                        pass->found->members);
    if (!result)
        classes_average(sums, pass->found->members, shape->references, box, target->images);
    free(sums);
    return ranks_agree(ranks, result);
}

/* Collective. Before a round with no references: the averages that it starts from. */
static status prepare_classes(struct pass *pass, struct align_target *target, int round) {
    struct job *job = pass->job;
    const struct align_shape *shape = &target->space.shape;
    const struct classification state = {.poses = pass->found->poses,
                                         .count = pass->file->set.count,
                                         .classes = shape->references,
                                         .seed = (uint32_t)job->settings->particles.seed,
                                         .round = round,
                                         .rounds = target->rounds};
    status result = STATUS_OK;
    if (classes_regroup(&state, pass->found->members)) {
        struct particle_feed feed = feed_of(pass);
        feed.take = add_batch;
        feed.is_quiet = true;
        result = particle_feed_run(job, &feed);
        job_end_phase(job, PHASE_PIPELINE);
        if (!result)
            result = average_classes(pass, target);
    }
    if (result)
        return result;
    pass->half = classes_half(&state);
    float gains[PARTICLE_MOST_BOX + 2];
    gains_of_lowpass(2 * shape->box, classes_lowpass(&state, shape->box), gains);
    return ranks_agree(job->ranks, images_filter(target->images, shape->references, shape->box,
                                                 gains, false, job->threads));
}

/* Collective. */
static status search_target(struct pass *pass, struct align_target *target, int round) {
    memset(pass->found->poses, 0, (size_t)pass->file->set.count * sizeof *pass->found->poses);
    if (!target->space.shape.has_map)
        return search_particles(pass, pass->half, target->images, NULL);
    if (round > 1)
        return search_half_maps(pass);
    const status result = search_start_map(pass, target->images);
    free(target->images);
    target->images = NULL;
    return result;
}

/* Collective. Finds all poses and, against 2D references, the new averages. */
static status find_poses(struct job *job, const struct particle_file *particles,
                         struct align_target *target, int round, struct alignment *found) {
    const struct particle_set *set = &particles->set;
    const bool has_references = job->settings->align.classes == 0;
    struct contrast_sums contrast = {0};
    struct pass pass = {.job = job,
                        .file = particles,
                        .batch = target->space.shape.batch,
                        .half = BOTH_HALVES,
                        .contrast = round == 1 && has_references ? &contrast : NULL,
                        .found = found};
    map_result_keep_halves(&found->maps);
    const struct sizing sizing = {.job = job, .shape = target->space.shape};
    const int batch = sizing.shape.batch;
    const struct need need = batch > 0 ? need_of_search(&sizing, batch) : (struct need){0};
    budget_take(&job->budget, need);
    status result = STATUS_OK;
    if (batch > 0)
        result = search_open(job->context->device, &target->space, &pass.search);
    result = ranks_agree(job->ranks, result);
    if (!result && !has_references)
        result = prepare_classes(&pass, target, round);
    if (!result)
        result = search_target(&pass, target, round);
    if (!result && pass.contrast) {
        ranks_reduce(job->ranks, &contrast, sizeof contrast / sizeof(double), SAMPLE_FLOAT64,
                     REDUCE_SUM);
        found->findings.contrast = contrast_significance(&contrast);
    }
    if (!result)
        result = screening_share(job->ranks, particles);
    if (!result)
        share_poses(job->ranks, found->poses, set->count);
    if (!result && !target->space.shape.has_map)
        result = average_classes(&pass, target);
    search_close(pass.search);
    map_result_free(&found->maps);
    budget_give_back(&job->budget, need);
    return result;
}

struct progress align_progress_start(const struct job *job, const struct particle_set *set,
                                     const struct align_target *target, int first_round) {
    int64_t passes = 0;
    for (int round = first_round; round <= target->rounds; round++)
        passes += target->space.shape.has_map && round > 1 ? 2 : 1; /* one for each half map */
    const char *noun = target->rounds > 1 ? "images in all passes" : "particles";
    return progress_start(job->observer, noun, passes * set->count);
}

status align_round(struct job *job, struct particle_file *particles, struct align_target *target,
                   int round, struct alignment *found) {
    assert(round >= 1);
    struct particle_set *set = &particles->set;
    status result = find_poses(job, particles, target, round, found);
    if (result)
        return result;
    const double score = poses_mean_score(found->poses, set->count);
    findings_count_origins(&found->findings, found->poses, set->count,
                           target->space.shape.max_shift);
    if (target->space.shape.has_map) {
        for (int64_t row = 0; row < set->count; row++)
            particle_set_pose(&set->particles[row], &found->poses[row]);
        if (round == target->rounds)
            result =
                ranks_agree(job->ranks, halves_judge(job->observer, &target->symmetry, particles));
        if (!result)
            result =
                map_make(job, particles, &target->symmetry, target->map_batch, NULL, &found->maps);
        if (!result)
            findings_judge_resolution(&found->findings, set, found->lowpass,
                                      &found->maps.resolution);
        if (!result)
            log_info(job->observer, "round %d: mean score %.4f, %s", round, score,
                     map_resolution_text("resolution", &found->maps.resolution).text);
    } else {
        log_info(job->observer, "round %d: mean score %.4f", round, score);
    }
    job_end_phase(job, PHASE_FINISH);
    return result;
}
