#include "run/particles/align/align_job.h"

#include "core/clock.h"
#include "core/observer.h"
#include "run/engine/job_report.h"
#include "run/engine/roster.h"
#include "run/option_record.h"
#include "run/particles/align/align_checkpoint.h"
#include "run/particles/align/align_output.h"
#include "run/particles/align/align_preview.h"
#include "run/particles/align/align_round.h"
#include "run/particles/input/particle_input.h"
#include "run/particles/input/screening.h"
#include "run/particles/map_maker.h"
#include "run/particles/map_preview.h"
#include "run/particles/map_report.h"
#include "run/particles/particle_info.h"

#include <stdlib.h>

/* The parts of the job. Only this file sees them together. */
struct align_run {
    struct particle_file particles;
    struct align_target target;
    struct alignment found;
    struct align_outputs outputs;
    struct need taken; /* for all rounds */
};

static void announce(const struct job *job, const struct align_run *run) {
    struct observer *observer = job->observer;
    const struct align_settings *asked = &job->settings->align;
    const struct align_shape *shape = &run->target.space.shape;
    particle_announce(observer, &run->particles);
    if (run->particles.set.pixel_size == 0)
        log_warning(observer,
                    "the pixel size is unknown and is taken as 1 Å, also for the origins; give "
                    "--angpix now, not to a later step");
    if (shape->has_map)
        map_count_halves(observer, &run->particles.set, (int64_t[2]){0, 0});
    const char *noun = asked->classes > 0 ? "class average" : "reference";
    log_info(observer, "search: %s%s, origins up to %g pixels, rings %d to %d",
             text_counted(shape->references, shape->has_map ? "direction" : noun).text,
             shape->mirror ? " and their mirrors" : "", shape->max_shift, shape->rings.first,
             shape->rings.last);
}

static status allocate_alignment(int64_t particles, const struct align_target *target,
                                 struct alignment *found) {
    found->poses = memory_zeroed(particles, sizeof *found->poses);
    found->members = memory_zeroed(target->space.shape.references, sizeof *found->members);
    found->resolutions = memory_zeroed(target->rounds, sizeof *found->resolutions);
    if (!found->poses || !found->members || !found->resolutions)
        return fail_memory("the poses");
    return STATUS_OK;
}

/* Collective. */
static status open_inputs(struct job *job, const char *input, struct align_run *run) {
    struct particle_set *set = &run->particles.set;
    status result = particle_input_open(job->observer, &job->settings->particles, input,
                                        NEEDS_OPTICS, &run->particles);
    if (!result)
        result = align_target_open(job->observer, job->settings, set, &run->target);

    if (!result)
        result = allocate_alignment(set->count, &run->target, &run->found);
    if (!result)
        result = align_outputs_take(job, &run->particles, &run->target, &run->outputs);
    result = ranks_agree(job->ranks, result);
    if (result)
        return result;
    job_take_resources(job, range_length(particle_slab(set, job->ranks)) > 0);
    announce(job, run);
    return screening_prepare(job, &run->particles);
}

/* Collective. The references are read only once they are known to fit. */
static status prepare(struct job *job, const struct particle_file *particles,
                      struct align_target *target, struct need *taken) {
    status result = ranks_agree(job->ranks, align_fit_memory(job, particles, target, taken));
    ranks_reduce(job->ranks, &target->space.shape.most_radius, 1, SAMPLE_INT32, REDUCE_MIN);
    if (!result)
        result = ranks_agree(job->ranks, align_target_read(target));
    job_end_phase(job, PHASE_OPEN);
    if (result)
        return result;
    return roster_gather(job, particle_slab(&particles->set, job->ranks),
                         target->space.shape.batch);
}

/* Collective. Goes on from a checkpoint, if there is one. */
static status run_rounds(struct job *job, struct align_run *run) {
    const struct particle_set *set = &run->particles.set;
    struct align_checkpoint checkpoint =
        align_checkpoint_of(job, run->outputs.files.claims, set->count, &run->target, &run->found);
    int done = 0;
    status result = align_checkpoint_resume(&checkpoint, &done);
    run->found.progress = align_progress_start(job, set, &run->target, done + 1);
    for (int round = done + 1; round <= run->target.rounds && !result; round++) {
        result = align_round(job, &run->particles, &run->target, round, &run->found);
        run->found.resolutions[round - 1] = run->found.maps.resolution.angstroms;
        if (!result && round < run->target.rounds)
            result = align_checkpoint_save(&checkpoint, round);
    }
    return result;
}

static status save_preview(const struct particle_set *set, const struct align_target *target,
                           const struct alignment *found, const char *path) {
    const struct align_shape *shape = &target->space.shape;
    if (shape->has_map)
        return map_preview_save(&found->maps, set, &target->symmetry, NULL, path);
    return align_preview_save(target->images, found->members, shape->references, set, path);
}

/* On rank 0. */
static status finish(struct job *job, struct align_run *run) {
    const double start = clock_seconds();
    if (run->found.grid.radius == run->target.space.shape.most_radius)
        log_warning(job->observer,
                    "the memory allows the global search only %d periods across the box, so it may "
                    "miss poses that fine detail decides; raise --memory or --gpu-memory",
                    run->found.grid.radius);
    const double most_at_limit = 0.25;
    findings_warn(job->observer, &run->found.findings, most_at_limit);
    if (run->target.space.shape.has_map)
        map_report_doubts(job->observer, &run->found.maps);
    const status result =
        align_outputs_write(job, &run->particles, &run->target, &run->found, &run->outputs);
    job->busy[STAGE_WRITE] += clock_seconds() - start;
    if (result || !job->settings->reporting.preview)
        return result;
    if (save_preview(&run->particles.set, &run->target, &run->found, run->outputs.preview_path))
        log_warning(job->observer, "there is no preview: %s", status_message());
    else
        log_info(job->observer, "preview: %s", run->outputs.preview_path);
    return STATUS_OK;
}

static json_t *describe_search(const struct align_shape *shape, const struct coarse_grid *grid) {
    return json_pack("{s:i, s:i, s:i, s:i, s:[i,i]}", "references", align_views(shape), "shifts",
                     grid->side * grid->side, "angles", grid->angles, "highest_frequency",
                     grid->radius, "radii", shape->rings.first, shape->rings.last);
}

/* Collective. */
static status report(struct job *job, const struct align_run *run) {
    const struct align_shape *shape = &run->target.space.shape;
    const char *path = run->outputs.files.claims->path;
    const int64_t count = run->particles.set.count;
    const double rate = (double)run->found.searched / run->found.search_seconds;
    const double pair_rate = rate * align_views(shape);
    screening_warn(job->observer, &run->particles);
    json_t *common = job_sum_up(job);
    json_object_set_new(common, "left_out", screening_describe(&run->particles));
    log_info(
        job->observer,
        "wrote %s: %s in %.2f s; the search did %.0f particles/s, %.3g particle-reference pairs/s",
        path, text_counted(count, "pose").text, job->seconds, rate, pair_rate);
    json_t *counts = json_array();
    for (int i = 0; i < shape->references && !shape->has_map; i++)
        json_array_append_new(counts, json_integer(run->found.members[i]));
    json_t *resolutions = json_array();
    for (int i = 0; i < run->target.rounds && shape->has_map; i++)
        json_array_append_new(resolutions, positive_or_null(run->found.resolutions[i]));
    json_t *settings = option_record_write(&job->settings->record.effective);
    json_object_set_new(settings, "iterations", json_sprintf("%d", run->target.rounds));
    json_t *own =
        json_pack("{s:o, s:{s:o}, s:o, s:o, s:o, s:o, s:{s:f, s:f}}", "input",
                  particle_input_describe(&run->particles), "output", "path", json_from_text(path),
                  "settings", settings, "search", describe_search(shape, &run->found.grid),
                  "class_counts", counts, "resolutions", resolutions, "rates",
                  "particles_per_second", rate, "pairs_per_second", pair_rate);
    if (shape->has_map) {
        const char *why_none = run->found.maps.resolution.why_none;
        json_object_set_new(own, "why_no_resolution", json_from_text(*why_none ? why_none : NULL));
    }
    own = json_merged(own, findings_describe(&run->found.findings));
    return job_save_report(job, json_merged(common, own));
}

static void free_run(struct align_run *run) {
    align_outputs_release(&run->outputs);
    map_result_free(&run->found.maps);
    free(run->found.poses);
    free(run->found.members);
    free(run->found.resolutions);
    align_target_close(&run->target);
    particle_file_close(&run->particles);
}

status align_job_run(struct job *job, const char *input) {
    struct align_run run = {0};
    status result = open_inputs(job, input, &run);
    job_end_phase(job, PHASE_OPEN);
    if (!result)
        result = job_wait_for_device(job);
    if (!result)
        result = prepare(job, &run.particles, &run.target, &run.taken);
    if (!result)
        result = run_rounds(job, &run);
    if (!result)
        result = ranks_agree(job->ranks, job->ranks->rank == 0 ? finish(job, &run) : STATUS_OK);
    job_end_phase(job, PHASE_FINISH);
    if (!result)
        result = report(job, &run);
    free_run(&run);
    budget_give_back(&job->budget, run.taken);
    return result;
}
