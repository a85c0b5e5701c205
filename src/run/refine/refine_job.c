#include "run/refine/refine_job.h"

#include "core/clock.h"
#include "run/engine/job_report.h"
#include "run/engine/roster.h"
#include "run/option_record.h"
#include "run/particles/input/halves.h"
#include "run/particles/input/screening.h"
#include "run/particles/map_maker.h"
#include "run/particles/map_preview.h"
#include "run/particles/map_report.h"
#include "run/particles/particle_info.h"
#include "run/particles/post_processing.h"
#include "run/refine/refine_checkpoint.h"
#include "run/refine/refine_findings.h"
#include "run/refine/refine_input.h"
#include "run/refine/refine_memory.h"
#include "run/refine/refine_output.h"
#include "run/refine/refine_round.h"

#include <stdlib.h>

/* The parts of the job. Only this file sees them together. */
struct refine_job {
    struct refinement run;
    struct particle_file start;
    struct post_request post;
    float *mask; /* the user's, on rank 0, until the maps take it */
    struct refine_outputs outputs;
    struct map_result maps;
    struct findings findings;
    int64_t halves[2];
    bool has_preview;
    struct need taken;
};

static status allocate_state(struct refinement *run) {
    const struct particle_set *set = &run->particles.set;
    run->beliefs = memory_zeroed(set->count, sizeof *run->beliefs);
    if (!run->beliefs)
        return fail_memory("the poses");
    const status result = sample_list_create(set, &run->samples);
    return result ? result : noise_create(set, &run->samples, &run->noise);
}

static void announce(const struct refinement *run) {
    const struct job *job = run->job;
    particle_announce(job->observer, &run->particles);
    if (job->settings->particles.ctf && !run->particles.set.has_ctf)
        log_warning(job->observer,
                    "the table has no defocus, so the map is not corrected for the CTF");
    log_info(job->observer, "refining from %.3g Å, with symmetry %s",
             run->rules.width / run->limits.start_radius, job->settings->particles.symmetry);
}

/* Collective. It comes before the work, and while the device starts. */
static status read_maps(struct refine_job *parts) {
    struct refinement *run = &parts->run;
    const struct job *job = run->job;
    status result = STATUS_OK;
    if (parts->post.mask_path && job->ranks->rank == 0)
        result = post_request_read_mask(job->observer, &parts->post, &run->particles.set,
                                        job->threads, &parts->mask);
    run->rules.mask = parts->mask;
    run->rules.draws_mask = parts->post.masks && !parts->post.mask_path;
    result = ranks_agree(job->ranks, result);
    return result ? result : refine_input_read_start(run, &parts->start);
}

/* Collective. */
static status open_inputs(struct refine_job *parts, const char *input) {
    struct refinement *run = &parts->run;
    struct job *job = run->job;
    status result = post_request_parse(&job->settings->particles, &parts->post);
    if (!result)
        result = refine_input_open(run, input, &parts->start);
    if (!result)
        result = allocate_state(run);
    if (!result)
        result = refine_outputs_take(run, &parts->start, &parts->post, &parts->outputs);
    result = ranks_agree(job->ranks, result);
    if (result)
        return result;
    job_take_resources(job, range_length(particle_slab(&run->particles.set, job->ranks)) > 0);
    announce(run);
    result = read_maps(parts);
    return result ? result : screening_prepare(job, &run->particles);
}

/* Collective. Reads the images, and takes up a checkpoint or else the start. */
static status begin(struct refine_job *parts) {
    struct refinement *run = &parts->run;
    struct job *job = run->job;
    bool has_resumed = false;
    status result = refine_fit_memory(run, &parts->taken);
    if (!result)
        result = roster_gather(job, run->images.slab, run->images.workspace.batch);
    job_end_phase(job, PHASE_PLAN);
    if (!result)
        result = refine_survey(run);
    if (!result)
        result = refine_check_halves(run, parts->halves);
    if (!result)
        result = refine_checkpoint_resume(run, parts->outputs.files.claims, &has_resumed);
    if (!result && !has_resumed)
        result = refine_input_begin(run);
    if (!result)
        refine_warn_of_start(run);
    return result;
}

/* Collective. */
static status run_rounds(struct refine_job *parts) {
    struct refinement *run = &parts->run;
    status result = STATUS_OK;
    for (bool is_over = false, gives_up = false; !result && !is_over;) {
        is_over = run->course.schedule.is_last;
        const int round = run->course.schedule.round;
        result = refine_round(run, &parts->maps);
        if (!result && !is_over && !gives_up)
            result = refine_checkpoint_save(run, parts->outputs.files.claims, &gives_up);
        if (!result)
            refine_say_round(run, round);
    }
    return result;
}

static void save_preview(struct refine_job *parts) {
    const struct refinement *run = &parts->run;
    double resolutions[REFINE_MOST_ROUNDS];
    const struct resolution_history history = {.start = run->rules.width / run->limits.start_radius,
                                               .rounds = run->course.schedule.round,
                                               .resolutions = resolutions};
    for (int i = 0; i < history.rounds; i++)
        resolutions[i] = refine_resolution(run, i + 1);
    parts->has_preview = !map_preview_save(&parts->maps, &run->particles.set, &run->symmetry,
                                           &history, parts->outputs.preview_path);
    if (!parts->has_preview)
        log_warning(run->job->observer, "there is no preview: %s", status_message());
}

/* On rank 0. */
static status finish(struct refine_job *parts) {
    struct refinement *run = &parts->run;
    struct job *job = run->job;
    const struct particle_set *set = &run->particles.set;
    struct found_pose *poses = refine_found_poses(run);
    if (!poses)
        return fail_memory("the poses");
    status result = refine_judge_poses(run, &parts->findings);
    for (int64_t row = 0; row < set->count; row++)
        particle_set_pose(&set->particles[row], &poses[row]);
    if (!result && !run->limits.is_local)
        result = halves_judge(job->observer, &run->symmetry, &run->particles);
    parts->maps.mask = parts->mask;
    parts->mask = NULL;
    if (!result)
        result = refine_judge_maps(run, &parts->findings, &parts->maps);
    if (!result)
        result = post_process(job, &parts->post, set, &run->symmetry, &parts->maps);
    post_warn_of_stale_files(job, &parts->post, parts->outputs.map_files.claims->path,
                             parts->outputs.preview_path);
    const double began = clock_seconds();
    if (!result)
        result = refine_outputs_write(run, poses, &parts->maps, &parts->outputs);
    job->busy[STAGE_WRITE] += clock_seconds() - began;
    if (!result && job->settings->reporting.preview)
        save_preview(parts);
    free(poses);
    return result;
}

static json_t *describe_outputs(const struct refine_job *parts) {
    const struct file_set *files = &parts->outputs.map_files;
    const struct json_field fields[] = {
        {"path", json_from_text(parts->outputs.files.claims->path)},
        {"map", json_from_text(files->claims->path)},
        {"mask", post_request_describe(&parts->post, files, EXTRA_MASK, parts->maps.mask)},
        {"sharp",
         post_request_describe(&parts->post, files, EXTRA_SHARPENED, parts->maps.sharpened)},
        {"preview", json_from_text(parts->has_preview ? parts->outputs.preview_path : NULL)}};
    return json_with(json_object(), fields, COUNT_OF(fields));
}

/* Collective. */
static status report(struct refine_job *parts) {
    struct refinement *run = &parts->run;
    struct job *job = run->job;
    const int64_t count = run->particles.set.count;
    const int rounds = run->course.schedule.round;
    int64_t resident = run->images.resident;
    ranks_reduce(job->ranks, &resident, 1, SAMPLE_INT64, REDUCE_SUM);
    json_t *common = job_sum_up(job);
    log_info(job->observer, "wrote %s and %s: %s in %s, in %.2f s",
             parts->outputs.files.claims->path, parts->outputs.map_files.claims->path,
             text_counted(count, "particle").text, text_counted(rounds, "round").text,
             job->seconds);
    map_report_say(job->observer, &parts->maps);
    if (parts->has_preview)
        log_info(job->observer, "preview: %s", parts->outputs.preview_path);
    const struct json_field fields[] = {
        {"input", particle_input_describe(&run->particles)},
        {"output", describe_outputs(parts)},
        {"settings", option_record_write(&job->settings->record.effective)},
        {"halves", json_pack("[I,I]", (json_int_t)parts->halves[0], (json_int_t)parts->halves[1])},
        {"left_out", screening_describe(&run->particles)},
        {"resident_particles", json_integer(resident)},
        {"rates", json_pack("{s:f}", "particles_per_second", (double)count / job->seconds)}};
    json_t *own = json_merged(findings_describe(&parts->findings), refine_describe_course(run));
    own = json_merged(own, map_report_fields(&parts->maps));
    return job_save_report(job, json_merged(json_with(common, fields, COUNT_OF(fields)), own));
}

static void free_parts(struct refine_job *parts) {
    struct refinement *run = &parts->run;
    budget_give_back(&run->job->budget, parts->taken);
    image_store_close(&run->images);
    refine_outputs_release(&parts->outputs);
    map_result_free(&parts->maps);
    reference_free(&run->reference);
    noise_destroy(&run->noise);
    sample_list_destroy(&run->samples);
    particle_file_close(&parts->start);
    particle_file_close(&run->particles);
    free(run->beliefs);
    free(run->given.map);
    free(parts->mask);
}

status refine_job_run(struct job *job, const char *input) {
    struct refine_job parts = {.run = {.job = job, .likeness = NAN}};
    status result = open_inputs(&parts, input);
    job_end_phase(job, PHASE_OPEN);
    if (!result)
        result = job_wait_for_device(job);
    if (!result)
        result = begin(&parts);
    if (!result)
        result = run_rounds(&parts);
    job_end_phase(job, PHASE_PIPELINE);
    if (!result)
        result = ranks_agree(job->ranks, job->ranks->rank == 0 ? finish(&parts) : STATUS_OK);
    job_end_phase(job, PHASE_FINISH);
    if (!result)
        result = report(&parts);
    free_parts(&parts);
    return result;
}
