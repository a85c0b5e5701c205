#include "run/particles/map_job.h"

#include "core/clock.h"
#include "core/observer.h"
#include "io/file/paths.h"
#include "io/volume/checkpoint.h"
#include "run/engine/job_report.h"
#include "run/engine/roster.h"
#include "run/option_record.h"
#include "run/particles/input/particle_input.h"
#include "run/particles/input/screening.h"
#include "run/particles/map_maker.h"
#include "run/particles/map_preview.h"
#include "run/particles/map_report.h"
#include "run/particles/particle_info.h"
#include "run/particles/post_processing.h"

#include <stdlib.h>

struct map_run {
    struct job *job;
    struct particle_file file;
    struct symmetry symmetry;
    struct file_set outputs;
    char *preview_path;
    int64_t halves[2];
    struct post_request post;
    float *given_mask; /* on rank 0, until the result takes it */
    struct map_result result;
    double post_seconds;
};

static status take_outputs(struct map_run *run) {
    const struct settings *settings = run->job->settings;
    char *by_default = job_default_output(run->file.path, "_rec.h5");
    const char *path = settings->output.path ? settings->output.path : by_default;
    run->preview_path = job_preview_path(path);
    status result = run->preview_path
                        ? map_output_name(path, settings->output.overwrite, &run->outputs)
                        : fail_memory("a path");
    if (!result && path_is_mrc_name(path))
        result = post_request_name_files(&run->post, settings->output.overwrite, &run->outputs);
    free(by_default);
    if (result || run->job->ranks->rank != 0)
        return result;
    run->outputs.inputs = &run->job->inputs;
    result = particle_file_list(&run->file, &run->job->inputs);
    if (!result && run->post.mask_path)
        result = inputs_add(&run->job->inputs, run->post.mask_path);
    if (!result)
        result = particle_check_outputs(run->job, &run->outputs, run->preview_path);
    if (result)
        return result;
    const int maps = MAP_COUNT + run->post.masks + run->post.sharpens;
    return file_set_take(run->job->observer, &run->outputs, maps * map_bytes(run->file.set.box));
}

static status open_particles(struct map_run *run, const char *input) {
    const struct particle_settings *settings = &run->job->settings->particles;
    const struct particle_set *set = &run->file.set;
    status result = symmetry_from_name(settings->symmetry, &run->symmetry);
    if (!result)
        result = post_request_parse(settings, &run->post);
    if (!result)
        result = particle_input_open(run->job->observer, settings, input, NEEDS_POSES, &run->file);
    if (!result && run->post.sharpens && set->pixel_size == 0)
        result = fail_input("sharpening needs the pixel size; give --angpix");
    if (!result)
        result = take_outputs(run);
    result = ranks_agree(run->job->ranks, result);
    if (result)
        return result;
    job_take_resources(run->job, range_length(particle_slab(set, run->job->ranks)) > 0);
    particle_announce(run->job->observer, &run->file);
    if (settings->ctf && !set->has_ctf)
        log_warning(run->job->observer,
                    "the table has no defocus, so the map is not corrected for the CTF");
    if (set->pixel_size == 0)
        log_warning(run->job->observer,
                    "the pixel size is unknown and is taken as 1 Å; --angpix gives it");
    return screening_prepare(run->job, &run->file);
}

/* Collective. It comes before the work, and while the device starts. */
static status read_mask(struct map_run *run) {
    const struct job *job = run->job;
    status result = STATUS_OK;
    if (run->post.mask_path && job->ranks->rank == 0)
        result = post_request_read_mask(job->observer, &run->post, &run->file.set, job->threads,
                                        &run->given_mask);
    return ranks_agree(job->ranks, result);
}

/* Leaves the batch of a rank with no particles at 0. */
static status fit_memory(struct job *job, const struct particle_file *file, int *batch) {
    if (range_length(particle_slab(&file->set, job->ranks)) == 0)
        return STATUS_OK;
    const struct step_size size = map_fit(job, file);
    *batch = size.batch;
    return map_check_memory(&job->budget, file->set.box, size.need);
}

static json_t *describe_settings(const struct map_run *run) {
    return json_merged(option_record_write(&run->job->settings->record.effective),
                       json_pack("{s:o, s:f, s:b, s:i}", "output",
                                 json_from_text(run->outputs.claims->path), "angpix",
                                 run->result.pixel_size, "ctf", run->file.set.has_ctf, "threads",
                                 run->job->threads));
}

static status write_outputs(struct map_run *run) {
    const struct settings *settings = run->job->settings;
    const double start = clock_seconds();
    struct record record =
        job_make_record(run->job, describe_settings(run), particle_input_describe(&run->file));
    status result = map_output_write(&run->outputs, &run->result, &record);
    job_free_record(&record);
    if (!result)
        result = file_set_publish(&run->outputs, settings->output.sync);
    if (!result)
        checkpoint_remove(run->outputs.claims->path);
    run->job->busy[STAGE_WRITE] += clock_seconds() - start;
    const bool has_preview =
        !result && settings->reporting.preview &&
        !map_preview_save(&run->result, &run->file.set, &run->symmetry, NULL, run->preview_path);
    if (!result && settings->reporting.preview && !has_preview)
        log_warning(run->job->observer, "there is no preview: %s", status_message());
    if (!has_preview) {
        free(run->preview_path);
        run->preview_path = NULL;
    }
    return result;
}

/* On rank 0. */
static status finish(struct map_run *run) {
    const double start = clock_seconds();
    run->result.mask = run->given_mask;
    run->given_mask = NULL;
    screening_warn(run->job->observer, &run->file);
    map_count_halves(run->job->observer, &run->file.set, run->halves);
    map_report_doubts(run->job->observer, &run->result);
    const status result =
        post_process(run->job, &run->post, &run->file.set, &run->symmetry, &run->result);
    run->post_seconds = clock_seconds() - start;
    run->job->busy[STAGE_COMPUTE] += run->post_seconds;
    if (result)
        return result;
    post_warn_of_stale_files(run->job, &run->post, run->outputs.claims->path, run->preview_path);
    return write_outputs(run);
}

static status report(struct map_run *run) {
    const struct particle_set *set = &run->file.set;
    const struct map_result *result = &run->result;
    json_t *common = job_sum_up(run->job);
    const double seconds = run->job->seconds;
    log_info(
        run->job->observer,
        "wrote %s: box %d, symmetry %s, from %lld + %lld particles, in %.2f s (%.0f particles/s)",
        run->outputs.claims->path, set->box, run->job->settings->particles.symmetry,
        (long long)run->halves[0], (long long)run->halves[1], seconds,
        (double)set->count / seconds);
    map_report_say(run->job->observer, result);
    if (run->preview_path)
        log_info(run->job->observer, "preview: %s", run->preview_path);
    const struct json_field output[] = {
        {"path", json_from_text(run->outputs.claims->path)},
        {"shape", json_pack("[i,i,i]", set->box, set->box, set->box)},
        {"preview", json_from_text(run->preview_path)},
        {"mask", post_request_describe(&run->post, &run->outputs, EXTRA_MASK, result->mask)},
        {"sharp",
         post_request_describe(&run->post, &run->outputs, EXTRA_SHARPENED, result->sharpened)}};
    const struct json_field fields[] = {
        {"input", particle_input_describe(&run->file)},
        {"output", json_with(json_object(), output, COUNT_OF(output))},
        {"settings", describe_settings(run)},
        {"halves", json_pack("[I,I]", (json_int_t)run->halves[0], (json_int_t)run->halves[1])},
        {"left_out", screening_describe(&run->file)},
        {"post_processing_seconds", json_real(run->post_seconds)},
        {"rates", json_pack("{s:f}", "particles_per_second", (double)set->count / seconds)}};
    return job_save_report(run->job, json_merged(json_with(common, fields, COUNT_OF(fields)),
                                                 map_report_fields(result)));
}

status map_job_run(struct job *job, const char *input) {
    struct map_run run = {.job = job};
    const struct particle_set *set = &run.file.set;
    status result = open_particles(&run, input);
    if (!result)
        result = read_mask(&run);
    job_end_phase(job, PHASE_OPEN);
    if (!result)
        result = job_wait_for_device(job);
    const struct need tables = {.host = result ? 0 : particle_file_bytes(&run.file)};
    budget_take(&job->budget, tables);
    int batch = 0;
    if (!result)
        result = ranks_agree(job->ranks, fit_memory(job, &run.file, &batch));
    if (!result)
        result = roster_gather(job, particle_slab(set, job->ranks), batch);
    if (!result)
        result = map_make(job, &run.file, &run.symmetry, batch, run.outputs.claims, &run.result);
    if (!result)
        result = ranks_agree(job->ranks, job->ranks->rank == 0 ? finish(&run) : STATUS_OK);
    job_end_phase(job, PHASE_FINISH);
    if (!result)
        result = report(&run);
    map_result_free(&run.result);
    file_set_release(&run.outputs);
    particle_file_close(&run.file);
    budget_give_back(&job->budget, tables);
    free(run.preview_path);
    free(run.given_mask);
    return result;
}
