#include "run/engine/sink.h"

#include "core/observer.h"
#include "core/text.h"
#include "io/file/input_watch.h"

#include "run/engine/chunk_coder.h"
#include "run/engine/job_report.h"
#include "run/engine/levels/value_range.h"
#include "run/engine/pyramid_coder.h"
#include "run/engine/read_back.h"
#include "run/engine/roster.h"
#include "run/engine/slice_stream.h"
#include "run/option_record.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

static const struct slice_coder *const coders[] = {
    [CARGO_VOXELS] = NULL, [CARGO_CHUNKS] = &chunk_coder, [CARGO_PYRAMID] = &pyramid_coder};

/* On rank 0. */
static status check_paths(const struct sink *sink) {
    const struct volume_output *output = &sink->output;
    const bool previews = sink->job->settings->reporting.preview;
    const struct written_file files[] = {
        {.noun = "output", .path = output->request.path},
        {.noun = "output's work file", .path = output->claim.partial},
        {.noun = "output's record", .path = output->record_path},
        {.noun = "preview", .path = previews ? sink->preview_path : NULL}};
    const status result = job_check_paths(sink->job, files, COUNT_OF(files));
    return result ? result : volume_output_check(output);
}

status sink_name(struct sink *sink, struct job *job, const char *input, const char *ending,
                 status (*list_inputs)(const void *self, struct name_list *inputs),
                 const void *self) {
    struct output_request request = job->settings->output;
    sink->job = job;
    if (!request.path)
        request.path = sink->default_output = job_default_output(input, ending);
    sink->preview_path = job_preview_path(request.path);
    status result = ranks_agree(job->ranks, sink->preview_path ? STATUS_OK : fail_memory("a path"));
    if (!result)
        result = volume_output_name(job->observer, job->ranks, &request, &sink->output);
    if (result)
        return result;
    if (job->ranks->rank == 0)
        result = list_inputs(self, &job->inputs);
    if (!result && job->ranks->rank == 0)
        result = check_paths(sink);
    return ranks_agree(job->ranks, result);
}

void sink_free(struct sink *sink) {
    if (sink->preview.values)
        budget_give_back(&sink->job->budget, (struct need){.host = preview_bytes(&sink->preview)});
    preview_destroy(&sink->preview);
    picture_destroy(&sink->picture);
    quiet_slices_free(&sink->quiet);
    free(sink->own);
    free(sink->default_output);
    free(sink->preview_path);
}

static struct record make_record(const struct sink *sink) {
    const struct slice_maker *maker = &sink->maker;
    struct record record = job_make_record(sink->job, maker->describe_settings(maker->self),
                                           maker->describe_input(maker->self));
    record.output = sink->output.request.path;
    return record;
}

static bool knows_range(const struct volume *volume) {
    return volume_top_level(volume->type) == 0 || volume->range[1] > volume->range[0];
}

static bool range_was_given(const struct sink *sink) {
    const double *range = sink->job->settings->volume.range;
    return range[1] > range[0];
}

/* Collective. The files hold the volume's range, so that must be known. */
static status create_files(struct sink *sink) {
    struct record record = make_record(sink);
    const status result = volume_output_create(&sink->output, &record, sink->job->threads);
    job_free_record(&record);
    if (!result)
        sink->job->has_kept_work = true;
    return result;
}

/* A pyramid's slabs begin anew at each time. Where pairs reach across times, two times hold whole
 * pairs and whole slabs. */
static int64_t group_length(const struct sink *sink) {
    const int64_t slices = sink_volume(sink)->slices;
    if (sink->output.form->cargo != CARGO_PYRAMID)
        return 2;
    return sink->maker.period == slices ? CHUNK_EDGE : 2 * slices;
}

/* Collective. Shares out the slices that an earlier job has not left whole. */
static status share_out(struct sink *sink) {
    struct job *job = sink->job;
    const bool is_resumed = sink->output.store.is_resumed;
    const struct slice_groups groups = {.slices = volume_count(sink_volume(sink)),
                                        .length = group_length(sink),
                                        .period = sink->maker.period,
                                        .shares_by_row = sink->maker.shares_by_row};
    unsigned char *done = memory_zeroed(slice_groups_count(groups), 1);
    sink->own = memory_zeroed(groups.slices, 1);
    const bool has_room = done && sink->own;
    status result =
        ranks_agree(job->ranks, has_room ? STATUS_OK : fail_memory("the list of slices"));
    if (!result && is_resumed)
        result = read_back_groups(job, &sink->output, groups, &sink->preview, done, &sink->clipped);
    if (!result && has_room) {
        slice_groups_share(groups, done, job->ranks, sink->own);
        for (int64_t slice = 0; slice < groups.slices; slice++)
            sink->own_count += sink->own[slice];
        for (int64_t group = 0; group < slice_groups_count(groups); group++)
            sink->resumed += done[group] * range_length(slice_groups_at(groups, group));
    }
    free(done);
    if (!result && is_resumed)
        log_info(job->observer, "resuming %s: %lld of %s are done", sink->output.claim.partial,
                 (long long)sink->resumed, text_counted(groups.slices, "slice").text);
    return result;
}

/* Collective. */
static status create_preview(struct sink *sink) {
    const status result = preview_create(sink_volume(sink), &sink->preview);
    if (!result)
        budget_take(&sink->job->budget, (struct need){.host = preview_bytes(&sink->preview)});
    return ranks_agree(sink->job->ranks, result);
}

status sink_open(struct sink *sink, const struct volume *volume, uint64_t input_signature,
                 bool collects_preview) {
    const struct settings *settings = sink->job->settings;
    const struct signature signature = {.input = input_signature,
                                        .settings = option_record_signature(&settings->record)};
    /* The signature must be that of the files which were opened. */
    status result =
        ranks_agree(sink->job->ranks, watch_check(sink->job->observer, &sink->job->inputs));
    if (!result)
        result = volume_output_claim(&sink->output, volume, signature);
    if (!result)
        sink->coder = coders[sink->output.form->cargo];
    if (!result && knows_range(sink_volume(sink)))
        result = create_files(sink);
    if (!result && settings->reporting.preview && collects_preview)
        result = create_preview(sink);
    return result ? result : share_out(sink);
}

/* Collective. */
static status find_range(struct sink *sink) {
    struct volume *volume = &sink->output.volume;
    const status result = value_range_find(sink->job, &sink->maker, sink->own, volume);
    if (result)
        return result;
    memcpy(sink->preview.volume.range, volume->range, sizeof volume->range);
    sink->maker.restart(sink->maker.self);
    return create_files(sink);
}

status sink_take_device(struct sink *sink, struct range share) {
    sink->has_device = true;
    const status result = job_wait_for_device(sink->job);
    return result ? result : roster_gather(sink->job, share, 0);
}

/* Collective. */
static status prepare(struct sink *sink) {
    struct job *job = sink->job;
    struct range share = {0, 0};
    status result = sink->has_device ? STATUS_OK : job_wait_for_device(job);
    if (result)
        return result;
    if (sink->own_count > 0)
        result = sink->maker.plan(sink->maker.self, &share);
    result = ranks_agree(job->ranks, result);
    if (!result && !sink->has_device)
        result = roster_gather(job, share, (int)sink->maker.batch_slices);
    if (!result && !knows_range(sink_volume(sink)))
        result = find_range(sink);
    return result ? result : volume_output_start(&sink->output, sink->own);
}

static status take_checksums(struct sink *sink, struct array slices, double *seconds) {
    struct device *device = sink->job->context->device;
    const struct range numbers = slices.box.frames;
    const double before = sink->checksum_seconds;
    status result = passes_begin(device);
    if (!result)
        result = device_checksum(device, slices, sink->output.checksums + numbers.start);
    if (!result)
        result = passes_finish(device, &sink->checksum_seconds);
    *seconds += sink->checksum_seconds - before;
    return result;
}

static status inspect(void *self, struct array slices, struct array made, double *seconds) {
    struct sink *sink = self;
    struct device *device = sink->job->context->device;
    const int64_t quiet_before = sink->quiet.count;
    status result = take_checksums(sink, slices, seconds);
    if (!result && sink->output.request.compression == COMPRESS_NOISE)
        result = quiet_slices_note(&sink->quiet, sink_volume(sink), device, made, seconds);
    /* The first batch with a quiet slice stays out of the ledger. A job that resumes this one then
     * makes it again, and so gives the warning. */
    const bool is_first_quiet = quiet_before == 0 && sink->quiet.count > 0;
    if (!result && !is_first_quiet)
        result = volume_output_note(&sink->output, slices.box.frames);
    if (result || !sink->glimpse.slice)
        return result;
    return glimpse_take(&sink->glimpse, device, slices, seconds);
}

static struct grain grain_of_output(void *self, int64_t slice) {
    const struct sink *sink = self;
    return volume_output_grain(&sink->output, slice);
}

static status write_piece(void *self, const struct piece *piece) {
    struct sink *sink = self;
    for (int i = 0; i < piece->count && sink->preview.values; i++)
        preview_collect(&sink->preview, piece->boxes[i]);
    for (int i = 0; i < piece->count && range_was_given(sink); i++)
        used_levels_note(&sink->levels, piece->boxes[i]);
    return volume_output_write(&sink->output, piece);
}

static struct slice_stream stream_into(struct sink *sink) {
    struct slice_stream stream = sink_stream(sink);
    stream.lockstep = sink->output.form->is_collective;
    stream.self = sink;
    stream.inspect = inspect;
    stream.grain = sink->coder ? NULL : grain_of_output;
    stream.take = write_piece;
    return stream;
}

/* Collective. */
static status run_stream(struct sink *sink) {
    struct job *job = sink->job;
    const struct slice_stream stream = stream_into(sink);
    if (!stream.coder)
        return slice_stream_run(job, &stream, &sink->clipped);
    const struct need room = {.host = volume_slice_bytes(&stream.volume)};
    sink->glimpse = (struct glimpse){.preview = sink->preview.values ? &sink->preview : NULL,
                                     .levels = range_was_given(sink) ? &sink->levels : NULL,
                                     .slice = memory_zeroed(room.host, 1)};
    budget_take(&job->budget, room);
    status result =
        ranks_agree(job->ranks, sink->glimpse.slice ? STATUS_OK : fail_memory("a slice"));
    if (!result)
        result = slice_stream_run(job, &stream, &sink->clipped);
    budget_give_back(&job->budget, room);
    free(sink->glimpse.slice);
    sink->glimpse = (struct glimpse){0};
    return result;
}

status sink_fill(struct sink *sink) {
    assert(sink->own);
    struct job *job = sink->job;
    used_levels_start(&sink->levels);
    quiet_slices_start(&sink->quiet);
    status result = prepare(sink);
    job_end_phase(job, PHASE_PLAN);
    if (!result)
        result = run_stream(sink);
    job_end_phase(job, PHASE_PIPELINE);
    result = volume_output_close(&sink->output, result, job->threads);
    return volume_output_confirm(&sink->output, result, &job->inputs);
}

/* The volume is whole by now, so a picture that cannot be had is only a warning. It is saved last,
 * so that an output which stays keeps its own. */
status sink_finish(struct sink *sink, status so_far, const char *caption) {
    if (so_far)
        return volume_output_finish(&sink->output, so_far, NULL);
    const struct job *job = sink->job;
    if (sink->preview.values && preview_draw(job->ranks, &sink->preview, caption, &sink->picture))
        log_warning(job->observer, "there is no preview: %s", status_message());
    if (!job->settings->reporting.preview)
        job_warn_if_stale(job, sink->preview_path, "--preview");
    struct record record = make_record(sink);
    const status result = volume_output_finish(&sink->output, STATUS_OK, &record);
    job_free_record(&record);
    if (result || !sink->picture.pixels)
        return result;
    sink->has_preview = !picture_save(&sink->picture, sink->preview_path);
    if (!sink->has_preview)
        log_warning(job->observer, "there is no preview: %s", status_message());
    return STATUS_OK;
}

json_t *sink_describe_settings(const struct sink *sink) {
    const struct volume_output *output = &sink->output;
    const struct json_field fields[] = {
        {.key = "output", .value = json_from_text(output->request.path)},
        {.key = "io",
         .value = json_string(output->form->is_collective ? "collective" : "independent")},
        {.key = "threads", .value = json_integer(sink->job->threads)},
        {.key = "dtype", .value = json_string(sample_name(output->volume.type))},
        {.key = "range", .value = value_range_describe(&output->volume)}};
    return json_with(option_record_write(&sink->job->settings->record.effective), fields,
                     COUNT_OF(fields));
}

/* As in "3.1 GB" or "340 MB compressed from 3.1 GB of float32". */
static struct phrase size_of_output(const struct volume_output *output) {
    struct volume plain = output->volume;
    if (output->stored_bytes == 0)
        return text_from_bytes(volume_bytes(&plain));
    if (output->request.compression == COMPRESS_NOISE)
        plain.type = SAMPLE_FLOAT32;
    struct phrase size = text_from_bytes(output->stored_bytes);
    text_append(size.text, sizeof size.text, " compressed from %s of %s",
                text_from_bytes(volume_bytes(&plain)).text, sample_name(plain.type));
    return size;
}

json_t *sink_report(struct sink *sink, int64_t input_bytes_per_slice) {
    struct job *job = sink->job;
    const struct volume *volume = sink_volume(sink);
    const char *path = sink->output.request.path;
    const char *preview = sink->has_preview ? sink->preview_path : NULL;
    const double made = (double)(volume_count(volume) - sink->resumed);
    double slice_seconds = job->busy[STAGE_COMPUTE] / (double)larger(1, sink->own_count);
    ranks_reduce(job->ranks, &slice_seconds, 1, SAMPLE_FLOAT64, REDUCE_MAX);
    ranks_reduce(job->ranks, &sink->checksum_seconds, 1, SAMPLE_FLOAT64, REDUCE_MAX);
    ranks_reduce(job->ranks, &sink->clipped, 1, SAMPLE_INT64, REDUCE_SUM);
    value_range_tell(job, volume, sink->clipped);
    quiet_slices_warn(job->observer, job->ranks, &sink->quiet, volume, sink->resumed > 0);
    /* The slices of an earlier job were not seen, and may use more levels. */
    if (range_was_given(sink) && sink->resumed == 0)
        used_levels_warn(job->observer, job->ranks, &sink->levels, volume);
    json_t *report = job_sum_up(job);
    if (job_bottleneck(job) == STAGE_WRITE && job->settings->output.compression == COMPRESS_NONE)
        log_info(job->observer, "writing took longest; with --compress noise, HDF5 and Zarr "
                                "outputs are about a tenth of the size");
    const double seconds = job->seconds;
    char times[64] = "";
    if (volume->times > 0)
        text_append(times, sizeof times, "%s of ", text_counted(volume->times, "time").text);
    log_info(job->observer, "wrote %s: %s%s of %lld x %lld in %s, %s, in %.2f s (%.1f slices/s)",
             path, times, text_counted(volume->slices, "slice").text, (long long)volume->rows,
             (long long)volume->columns, volume_units(volume), size_of_output(&sink->output).text,
             seconds, made / seconds);
    if (preview)
        log_info(job->observer, "preview: %s", preview);

    const int64_t stored =
        sink->output.stored_bytes > 0 ? sink->output.stored_bytes : volume_bytes(volume);
    json_t *output = json_merged(
        json_merged(record_describe_volume(volume), value_range_report(job, volume, sink->clipped)),
        json_pack("{s:o, s:o, s:I}", "path", json_from_text(path), "preview",
                  json_from_text(preview), "stored_bytes", (json_int_t)stored));
    json_t *rates =
        json_pack("{s:f, s:f, s:f, s:f}", "slices_per_second", made / seconds,
                  "compute_ms_per_slice", 1e3 * slice_seconds, "read_bytes_per_second",
                  made * (double)input_bytes_per_slice / fmax(1e-9, job->busy[STAGE_READ]),
                  "write_bytes_per_second",
                  made * (double)volume_slice_bytes(volume) / fmax(1e-9, job->busy[STAGE_WRITE]));
    return json_merged(report,
                       json_pack("{s:o, s:o, s:o, s:o, s:I, s:f}", "input",
                                 sink->maker.describe_input(sink->maker.self), "output", output,
                                 "settings", sink->maker.describe_settings(sink->maker.self),
                                 "rates", rates, "resumed_slices", (json_int_t)sink->resumed,
                                 "checksum_seconds", sink->checksum_seconds));
}
