#include "run/tomo_job.h"

#include "core/allowance.h"
#include "core/clock.h"
#include "core/log.h"
#include "core/text.h"
#include "core/version.h"
#include "mpi/cores.h"
#include "mpi/placement.h"
#include "run/roster.h"
#include "run/tomo_run.h"

#include <stdlib.h>
#include <unistd.h>

/* The rest is left to the page cache and to the program itself. */
static const double default_memory_share = 0.6;

static void end_phase(struct tomo_run *run, enum phase phase) {
    const double now = clock_seconds();
    run->phases[phase] += now - run->phase_began;
    run->phase_began = now;
}

static status name_outputs(struct tomo_run *run) {
    run->request = run->settings->output;
    if (!run->request.path) {
        char *stem = path_stem(path_name(run->file.path));
        run->request.path = run->default_output = stem ? text_format("%s_rec.h5", stem) : NULL;
        free(stem);
    }
    char *stem = run->request.path ? path_stem(run->request.path) : NULL;
    run->preview_path = stem ? text_format("%s_preview.png", stem) : NULL;
    free(stem);
    return run->preview_path ? STATUS_OK : fail_memory("a path");
}

/* Nothing that the run writes may be something that it reads, or another thing that it writes. */
static status check_paths(const struct tomo_run *run) {
    const struct settings *settings = run->settings;
    const char *output = run->request.path;
    char *partial = text_format("%s.partial", output);
    const char *const written[] = {output, partial, settings->report,
                                   settings->preview ? run->preview_path : NULL};
    const char *const nouns[] = {"output", "output's work file", "report", "preview"};
    status result = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(written) && !result; i++) {
        if (!written[i])
            continue;
        if (scan_file_uses(&run->file, written[i]) ||
            (settings->scan.angles && path_same(settings->scan.angles, written[i])) ||
            (i > 0 && settings->config && path_same(settings->config, written[i])))
            result = fail_input("the %s %s is the same file as the input; choose another name",
                                nouns[i], written[i]);
        for (size_t j = 0; j < i && !result; j++)
            if (written[j] && path_same(written[i], written[j]))
                result =
                    fail_input("the %s and the %s are both %s", nouns[j], nouns[i], written[i]);
    }
    free(partial);
    if (!result)
        result = volume_check_name(output);
    if (!result && settings->report)
        result = path_check_writable(settings->report, "report");
    return result;
}

static status share_rows(struct tomo_run *run) {
    const struct ranks *ranks = run->ranks;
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
    const struct settings *settings = run->settings;
    const struct ranks *ranks = run->ranks;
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

    const bool working = range_length(run->slab) > 0;
    if (working)
        context_start(run->context, (enum backend_choice)settings->backend, ranks->node_rank);
    run->threads = cores_share(ranks, working);
    run->threads = settings->threads > 0 ? (int)settings->threads : run->threads;
    run->memory =
        settings->memory > 0
            ? settings->memory
            : (int64_t)(default_memory_share * (double)allowance_memory() / ranks->node_size);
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
    return STATUS_OK;
}

static status create_output(struct tomo_run *run) {
    json_t *resolved = tomo_describe_settings(run);
    json_t *input = tomo_describe_input(&run->file);
    char *texts[] = {json_to_text(run->settings->asked), json_to_text(resolved),
                     json_to_text(input)};
    json_t *command = json_from_text(run->settings->command);
    const struct record record = {RECON_MPI_VERSION, json_string_value(command), texts[0], texts[1],
                                  texts[2]};
    const struct range own = {run->slab.start - run->file.rows.start,
                              run->slab.stop - run->file.rows.start};
    status result = volume_output_open(run->ranks, &run->request, run->is_collective, &run->volume,
                                       &record, own, &run->output);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    json_decref(command);
    json_decref(input);
    json_decref(resolved);
    if (result)
        return result;
    if (run->settings->preview)
        result = preview_create(&run->volume, &run->preview);
    if (!result && range_length(run->slab) > 0)
        result = tomo_geometry_create(&run->file.scan, &run->method, &run->geometry);
    return ranks_agree(run->ranks, result);
}

static status stage_frames(struct tomo_run *run) {
    char *beside_output = path_folder(run->request.path);
    /* The batches need their share afterwards. */
    const int64_t offered =
        run->memory -
        smaller(run->memory / 2, 48 * scan_row_bytes(&run->file.scan) + 512 * MEBIBYTE);
    struct staging_plan plan = {.slabs = run->slabs,
                                .memory = offered,
                                .scratch_folder =
                                    run->settings->scratch ? run->settings->scratch : beside_output,
                                .threads = run->threads};
    status result = ranks_agree(run->ranks, beside_output ? STATUS_OK : fail_memory("a path"));
    for (int role = 0; role < ROLE_COUNT && !result; role++) {
        struct supply *supply = &run->supplies[role];
        if (supply->frames.count == 0 || stack_codec(supply->stack) == CODEC_NONE)
            continue;
        run->is_staged = true;
        result = staging_run(run->ranks, &plan, role == ROLE_PROJECTION ? "frames decoded" : NULL,
                             supply);
    }
    run->memory -= offered - plan.memory;
    run->is_spilled = plan.spilled;
    free(beside_output);
    return result;
}

static status reconstruct(struct tomo_run *run, json_t **roster) {
    status result = context_wait(run->context, run->ranks, run->threads);
    end_phase(run, PHASE_DEVICE);
    if (!result)
        result = ranks_agree(run->ranks, tomo_plan_batches(run));
    if (!result)
        result = roster_gather(run->ranks, run->context, run->threads, run->slab, run->batch_slices,
                               roster);
    end_phase(run, PHASE_PLAN);
    if (!result)
        result = pipeline_run(run->ranks, run->context->device, &run->pipeline, run->busy);
    end_phase(run, PHASE_PIPELINE);
    return result;
}

/* The volume is whole by now, so a picture that cannot be saved is only a warning. */
static void save_preview(struct tomo_run *run) {
    char caption[96] = "";
    text_append(caption, sizeof caption, "centre %.2f", run->volume.center);
    if (run->center_was_found)
        text_append(caption, sizeof caption, " (confidence %s)",
                    confidence_name(run->center.confidence));
    if (preview_save(run->ranks, &run->preview, run->file.rows.start, caption, run->preview_path)) {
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

status tomo_job_run(const struct ranks *ranks, struct context *context,
                    const struct settings *settings, const char *input, double started) {
    struct tomo_run run = {.ranks = ranks,
                           .context = context,
                           .settings = settings,
                           .threads = 1,
                           .started = started,
                           .phase_began = started};
    json_t *roster = NULL;
    end_phase(&run, PHASE_START);
    status result = open_scan(&run, input);
    end_phase(&run, PHASE_OPEN);
    if (!result)
        result = tomo_settle_method(&run);
    end_phase(&run, PHASE_CENTER);
    if (!result)
        result = create_output(&run);
    end_phase(&run, PHASE_CREATE);
    if (!result)
        result = stage_frames(&run);
    end_phase(&run, PHASE_STAGE);
    if (!result)
        result = reconstruct(&run, &roster);
    result = volume_output_finish(&run.output, result, run.threads);
    if (!result && settings->preview)
        save_preview(&run);
    end_phase(&run, PHASE_FINISH);
    if (!result)
        result = tomo_report(&run, roster);
    json_decref(roster);
    free_run(&run);
    return result;
}
