#include "run/tomo_job.h"

#include "core/log.h"
#include "core/text.h"
#include "mpi/placement.h"
#include "run/roster.h"
#include "run/tomo_run.h"

#include <stdlib.h>
#include <unistd.h>

static status name_outputs(struct tomo_run *run) {
    run->request = run->job->settings->output;
    if (!run->request.path)
        run->request.path = run->default_output = job_default_output(run->file.path, "_rec.h5");
    run->preview_path = job_preview_path(run->request.path);
    return run->preview_path ? STATUS_OK : fail_memory("a path");
}

static bool is_input(const void *self, const char *path) {
    const struct tomo_run *run = self;
    const char *angles = run->job->settings->scan.angles;
    return scan_file_uses(&run->file, path) || (angles && path_same(angles, path));
}

static status check_paths(const struct tomo_run *run) {
    char *partial = text_format("%s.partial", run->request.path);
    const struct written_file files[] = {
        {"output", run->request.path},
        {"output's work file", partial},
        {"preview", run->job->settings->preview ? run->preview_path : NULL}};
    const status result = job_check_paths(run->job, files, COUNT_OF(files), is_input, run);
    free(partial);
    return result ? result : volume_check_name(run->request.path);
}

static status share_rows(struct tomo_run *run) {
    const struct ranks *ranks = run->job->ranks;
    const struct range rows = run->file.rows;
    run->slabs = memory_zeroed(ranks->size, sizeof *run->slabs);
    if (!run->slabs)
        return fail_memory("the slabs");
    /* Whole pairs, so that a slice has the same partner for any number of ranks. */
    for (int rank = 0; rank < ranks->size; rank++) {
        const struct range slab = placement_slab(range_length(rows), 2, rank, ranks->size);
        run->slabs[rank] = (struct range){rows.start + slab.start, rows.start + slab.stop};
    }
    run->slab = run->slabs[ranks->rank];
    return STATUS_OK;
}

static status open_scan(struct tomo_run *run, const char *input) {
    const struct settings *settings = run->job->settings;
    const struct ranks *ranks = run->job->ranks;
    const struct scan *scan = &run->file.scan;
    status result = scan_file_open(input, &settings->scan, &run->file);
    if (!result)
        result = name_outputs(run);
    if (!result && ranks->rank == 0)
        result = check_paths(run);
    if (!result && settings->scratch && access(settings->scratch, W_OK | X_OK) != 0)
        result = fail_input("--scratch %s is not a writable folder", settings->scratch);
    if (!result)
        result = share_rows(run);
    result = ranks_agree(ranks, result);
    if (!result)
        result = volume_output_check(ranks, &run->request, &run->is_collective);
    if (result)
        return result;

    job_take_resources(run->job, range_length(run->slab) > 0);
    result = tomo_check_blanks(run);
    if (result)
        return result;
    for (int role = 0; role < ROLE_COUNT; role++)
        run->supplies[role] =
            (struct supply){.stack = &run->file.stacks[role],
                            .frames = run->file.frames[role],
                            .columns = {NULL, run->file.columns.start, scan->columns}};
    log_info("%s: %s of %lld x %lld %s, %s, %s", input,
             text_counted(scan->frames[ROLE_PROJECTION], "projection").text, (long long)scan->rows,
             (long long)run->file.detector_columns, sample_name(scan->types[ROLE_PROJECTION]),
             text_counted(scan->frames[ROLE_FLAT], "flat").text,
             text_counted(scan->frames[ROLE_DARK], "dark").text);
    if (scan->flat_series > 1)
        log_info("interpolating between %d series of flats", scan->flat_series);
    return STATUS_OK;
}

static status create_output(struct tomo_run *run) {
    struct record record =
        job_make_record(run->job, tomo_describe_settings(run), tomo_describe_input(&run->file));
    const struct range own = {run->slab.start - run->file.rows.start,
                              run->slab.stop - run->file.rows.start};
    status result = volume_output_open(run->job->ranks, &run->request, run->is_collective,
                                       &run->volume, &record, own, &run->output);
    job_free_record(&record);
    if (result)
        return result;
    if (run->job->settings->preview)
        result = preview_create(&run->volume, &run->preview);
    if (!result && range_length(run->slab) > 0)
        result = tomo_geometry_create(&run->file.scan, &run->method, &run->geometry);
    return ranks_agree(run->job->ranks, result);
}

static status stage_frames(struct tomo_run *run) {
    char *beside_output = path_folder(run->request.path);
    /* The batches need their share afterwards. */
    const int64_t offered =
        run->job->memory -
        smaller(run->job->memory / 2, 48 * scan_row_bytes(&run->file.scan) + 512 * MEBIBYTE);
    struct staging_plan plan = {
        .slabs = run->slabs,
        .memory = offered,
        .scratch_folder = run->job->settings->scratch ? run->job->settings->scratch : beside_output,
        .threads = run->job->threads};
    status result = ranks_agree(run->job->ranks, beside_output ? STATUS_OK : fail_memory("a path"));
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        struct supply *supply = &run->supplies[role];
        if (supply->frames.count == 0 || stack_codec(supply->stack) == CODEC_NONE)
            continue;
        run->is_staged = true;
        result = staging_run(run->job->ranks, &plan,
                             role == ROLE_PROJECTION ? "frames decoded" : NULL, supply);
    }
    run->job->memory -= offered - plan.memory;
    run->is_spilled = plan.spilled;
    free(beside_output);
    return result;
}

static status reconstruct(struct tomo_run *run) {
    status result = context_wait(run->job->context, run->job->ranks, run->job->threads);
    job_end_phase(run->job, PHASE_DEVICE);
    if (!result)
        result = ranks_agree(run->job->ranks, tomo_plan_batches(run));
    if (!result)
        result = roster_gather(run->job, run->slab, run->batch_slices);
    job_end_phase(run->job, PHASE_PLAN);
    if (!result)
        result = pipeline_run(run->job->ranks, run->job->context->device, &run->pipeline,
                              run->job->busy);
    job_end_phase(run->job, PHASE_PIPELINE);
    return result;
}

/* The volume is whole by now, so a picture that cannot be saved is only a warning. */
static void save_preview(struct tomo_run *run) {
    char caption[96] = "";
    text_append(caption, sizeof caption, "centre %.2f", run->volume.center);
    if (run->center_was_found)
        text_append(caption, sizeof caption, " (confidence %s)",
                    confidence_name(run->center.confidence));
    if (preview_save(run->job->ranks, &run->preview, run->file.rows.start, caption,
                     run->preview_path)) {
        log_warning("there is no preview: %s", status_message());
        preview_destroy(&run->preview);
    }
}

static void free_run(struct tomo_run *run) {
    tomo_free_batches(run);
    tomo_geometry_destroy(&run->geometry);
    preview_destroy(&run->preview);
    for (int role = 0; role < ROLE_COUNT; role++)
        supply_close(&run->supplies[role]);
    scan_file_close(&run->file);
    free(run->slabs);
    free(run->default_output);
    free(run->preview_path);
}

status tomo_job_run(struct job *job, const char *input) {
    struct tomo_run run = {.job = job};
    status result = open_scan(&run, input);
    job_end_phase(job, PHASE_OPEN);
    if (!result)
        result = tomo_settle_method(&run);
    job_end_phase(job, PHASE_CENTER);
    if (!result)
        result = create_output(&run);
    job_end_phase(job, PHASE_CREATE);
    if (!result)
        result = stage_frames(&run);
    job_end_phase(job, PHASE_STAGE);
    if (!result)
        result = reconstruct(&run);
    result = volume_output_finish(&run.output, result, job->threads);
    if (!result && job->settings->preview)
        save_preview(&run);
    job_end_phase(job, PHASE_FINISH);
    if (!result)
        result = tomo_report(&run);
    free_run(&run);
    return result;
}
