#include "run/project/project_job.h"

#include "core/clock.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/scan/geometry/geometry_check.h"
#include "io/scan/layouts/dxchange_write.h"
#include "io/scan/scan_open.h"
#include "io/scan/scan_output.h"
#include "run/config.h"
#include "run/engine/job_report.h"
#include "run/engine/roster.h"
#include "run/project/placed_by_record.h"
#include "run/project/projection_stream.h"
#include "run/survey/axis.h"
#include "run/survey/blanks.h"
#include "run/tomo/geometry_summary.h"
#include "tomo/project/ray_projector.h"

#include <stdlib.h>

struct projection {
    struct job *job;
    struct volume_source source;
    struct scan_file like;
    double center;
    struct projection_request request;
    char *default_output;
    struct file_set files;
};

static json_t *resolved_field(const struct volume_source *source, const char *name) {
    return json_object_get(json_object_get(source->record, "resolved"), name);
}

/* A user's own views take the place of the whole recorded geometry. */
static status open_volume(struct projection *projection, struct arguments *arguments,
                          const char *volume) {
    const struct volume_source *source = &projection->source;
    if (!arguments->settings.project.like)
        return fail_input(
            "project needs --like SCAN, whose shape and geometry the projections get");
    const status result = volume_source_open(volume, &projection->source);
    if (result || !source->record)
        return result;
    if (resolved_field(source, "row"))
        return fail_input("%s is a sweep, which holds one slice many times, and no volume", volume);
    if (geometry_request_views(&arguments->settings.scan.geometry))
        return STATUS_OK;
    return config_take_output(projection->job->observer, arguments, source->path);
}

/* Its pixels are not read, so it needs no flats. */
static status open_scan(struct projection *projection) {
    const struct settings *settings = projection->job->settings;
    struct observer *observer = projection->job->observer;
    struct scan_request request = settings->scan;
    request.kind = INPUT_ATTENUATION;
    request.is_for_shape = true;
    const char *earlier = settings->record.config_scan;
    if (*earlier && !path_same(earlier, settings->project.like))
        log_warning(observer,
                    "the centre and the geometry that are not given are those of %s, and may not "
                    "suit %s",
                    earlier, settings->project.like);
    return scan_file_open(observer, settings->project.like, &request, &projection->like);
}

static status list_inputs(const struct projection *projection, struct name_list *inputs) {
    status result = volume_source_list(&projection->source, inputs);
    if (!result)
        result = scan_file_list(&projection->like, inputs);
    return result ? result : inputs_add(inputs, projection->job->settings->scan.angles);
}

static status name_output(struct projection *projection) {
    struct job *job = projection->job;
    const struct output_request *output = &job->settings->output;
    const char *path = output->path;
    if (!path)
        path = projection->default_output = job_default_output(projection->like.path, "_proj.h5");
    status result = path ? volume_check_name(path) : fail_memory("a path");
    if (!result)
        result = file_set_name(path, NULL, 0, output->overwrite, &projection->files);
    if (result || job->ranks->rank > 0)
        return result;
    projection->files.inputs = &job->inputs;
    const struct written_file files[] = {
        {.noun = "output", .path = path},
        {.noun = "output's work file", .path = projection->files.claims->partial}};
    result = list_inputs(projection, &job->inputs);
    return result ? result : job_check_paths(job, files, COUNT_OF(files));
}

/* Collective. As a reconstruction would, where the scan has what that needs. */
static status find_center(struct projection *projection) {
    struct job *job = projection->job;
    const struct settings *settings = job->settings;
    struct scan_file file;
    struct axis_findings axis = {0};
    status result = ranks_agree(
        job->ranks, scan_file_open(job->observer, settings->project.like, &settings->scan, &file));
    if (!result)
        result = blanks_leave_out(job, &file);
    if (!result)
        result = axis_locate(job, &file, settings->reconstruction.center, &axis);
    if (!result)
        projection->center = axis.ends[0];
    scan_file_close(&file);
    if (result != STATUS_BAD_INPUT)
        return result;
    log_warning(job->observer,
                "using the detector's middle, %.1f, as the centre; --center gives another. It "
                "cannot be found: %s",
                projection->center, status_message());
    return STATUS_OK;
}

/* Collective. */
static status choose_center(struct projection *projection) {
    const struct scan_file *like = &projection->like;
    const double *asked = projection->job->settings->reconstruction.center;
    const double last = (double)(like->scan.columns - 1);
    const json_t *recorded = resolved_field(&projection->source, "center");
    projection->center = last / 2;
    if (like->scan.views)
        return isnan(asked[0]) ? STATUS_OK
                               : geometry_refuse_beside_views("--center", like->list_origin);
    if (isnan(asked[0]) && !json_is_number(recorded))
        return find_center(projection);
    if (!isnan(asked[0]))
        projection->center = asked[0];
    else
        projection->center = json_number_value(recorded);
    return projection_check_center(asked, like, projection->center);
}

static status prepare_request(struct projection *projection) {
    const struct job *job = projection->job;
    struct projection_request *request = &projection->request;
    request->geometry = geometry_of_scan(&projection->like.scan, projection->center, 1, 1);
    const status result =
        volume_place_by_record(job->observer, &projection->source, &request->geometry,
                               job->settings->grid.voxel_size, &request->placed);
    if (result)
        return result;
    projection->source.scale *= request->placed.gain;
    projection->source.offset *= request->placed.gain;
    return projection_choose_projector(&job->settings->reconstruction, request);
}

/* The scan's shape and geometry, with line integrals in place of its frames. */
static struct scan projected_scan(const struct scan *like) {
    struct scan scan = *like;
    scan.kind = INPUT_ATTENUATION;
    scan.types[ROLE_PROJECTION] = SAMPLE_FLOAT32;
    scan.frames[ROLE_FLAT] = scan.frames[ROLE_DARK] = 0;
    return scan;
}

/* In the terms of the options. It borrows the file's lists. */
static struct described_geometry geometry_to_record(const struct scan_file *file) {
    const struct scan *scan = &file->scan;
    const bool has_cone_views = scan->views && scan->beam_of_views == BEAM_CONE;
    return (struct described_geometry){
        .terms = {.roll = scan->roll * 180 / PI,
                  .laminography = scan->laminography * 180 / PI,
                  .central_row = (double)(scan->rows - 1) / 2 + scan->central_row_offset,
                  .pitch = file->pitch,
                  .reverse = file->is_reversed,
                  .given = {.central_row = scan->central_row_offset != 0},
                  .cone_views = has_cone_views ? file->list_origin : NULL},
        .count = scan->frames[ROLE_PROJECTION],
        .shifts = scan->shifts,
        .views = scan->views};
}

/* The file has the angles as they were given, before --reverse. */
static status create_file(const void *self, const char *path, int64_t offsets[ROLE_COUNT]) {
    const struct scan_file *like = &((const struct projection *)self)->like;
    const struct described_geometry geometry = geometry_to_record(like);
    struct scan scan = projected_scan(&like->scan);
    scan.angles = memory_zeroed(geometry.count, sizeof *scan.angles);
    if (!scan.angles)
        return fail_memory("the angles");
    for (int64_t i = 0; i < geometry.count; i++)
        scan.angles[i] = like->is_reversed ? 0 - like->scan.angles[i] : like->scan.angles[i];
    const status result = dxchange_make(path, &scan, &geometry, offsets);
    free(scan.angles);
    return result;
}

struct projection_files {
    const struct volume_source *source;
    struct bulk_file *file;
};

static status read_slices(const void *self, struct range slices, struct buffers *own,
                          float *values) {
    const struct projection_files *files = self;
    return volume_source_read(files->source, slices, own, values);
}

static status write_bytes(const void *self, struct range bytes, const void *data) {
    const struct projection_files *files = self;
    return bulk_write(files->file, bytes.start, data, range_length(bytes));
}

static status write_frames(const void *self, enum frame_role role, struct bulk_file *file) {
    const struct projection *projection = self;
    struct job *job = projection->job;
    assert(role == ROLE_PROJECTION);
    const struct projection_files files = {.source = &projection->source, .file = file};
    const struct projection_ends ends = {.self = &files, .read = read_slices, .write = write_bytes};
    struct projection_stream stream;
    status result = projection_stream_plan(job, &projection->request, &stream);
    if (!result)
        result = roster_gather(job, stream.views, (int)stream.batch_views);
    job_end_phase(job, PHASE_PLAN);
    if (!result)
        result = projection_stream_run(&stream, &ends);
    job_end_phase(job, PHASE_PIPELINE);
    projection_stream_free(&stream);
    return result;
}

/* Collective. */
static status write_output(struct projection *projection) {
    struct job *job = projection->job;
    const struct scan scan = projected_scan(&projection->like.scan);
    const struct scan_output output = {.scan = &scan,
                                       .sync = job->settings->output.sync,
                                       .create = create_file,
                                       .fill = write_frames,
                                       .self = projection};
    status result = job_wait_for_device(job);
    if (!result)
        result = scan_output_write(job->observer, job->ranks, &projection->files, &output);
    job_end_phase(job, PHASE_FINISH);
    if (result)
        return result;
    log_info(job->observer, "wrote %s: %s of %lld x %lld, as attenuation, in %.2f s",
             projection->files.paths[0],
             text_counted(scan.frames[ROLE_PROJECTION], "projection").text, (long long)scan.rows,
             (long long)scan.columns, clock_seconds() - job->started);
    const bool is_direct = projection->request.kind == &ray_projector;
    const struct json_field fields[] = {
        {.key = "algorithm", .value = json_string(is_direct ? "direct" : "fourier")},
        {.key = "geometry", .value = geometry_as_json(&projection->like, projection->center)}};
    return job_save_report(job, json_with(job_sum_up(job), fields, COUNT_OF(fields)));
}

static status project(struct projection *projection, struct arguments *arguments,
                      const char *volume) {
    struct job *job = projection->job;
    status result = open_volume(projection, arguments, volume);
    if (!result)
        result = open_scan(projection);
    if (!result)
        result = name_output(projection);
    result = ranks_agree(job->ranks, result);
    if (result)
        return result;
    job_take_resources(job, job->ranks->rank < projection->like.scan.frames[ROLE_PROJECTION]);
    job_end_phase(job, PHASE_OPEN);
    result = choose_center(projection);
    if (!result)
        result = prepare_request(projection);
    result = ranks_agree(job->ranks, result);
    job_end_phase(job, PHASE_CENTER);
    return result ? result : write_output(projection);
}

status project_job_run(struct job *job, struct arguments *arguments, const char *volume) {
    struct projection projection = {.job = job};
    const status result = project(&projection, arguments, volume);
    file_set_release(&projection.files);
    free(projection.default_output);
    scan_file_close(&projection.like);
    volume_source_close(&projection.source);
    return result;
}
