/* The steps of run/project/project_job.c, between arrays. */
#include "api/task.h"

#include "api/array_scan.h"
#include "io/scan/geometry/geometry_check.h"
#include "io/volume/piece.h"
#include "run/project/projection_stream.h"

struct projection {
    struct workplace *workplace;
    struct array_scan arrays; /* only their shapes count */
    struct scan_file like;
    struct projection_request request;
    struct projection_stream stream;
    struct given_array volume, projections; /* during a call */
};

static status take_shapes(struct projection *own, const struct recon_scan *scan,
                          const struct recon_array *volume) {
    if (volume->type != RECON_FLOAT32 || scan->projections.type != RECON_FLOAT32)
        return fail_input("projection takes a volume of float32, and gives projections of float32");
    const struct job *job = &own->workplace->job;
    struct scan_request request = job->settings->scan;
    request.kind = INPUT_ATTENUATION;
    request.is_for_shape = true;
    status result = given_array_take(volume, "the volume", volume->data != NULL, &own->volume);
    if (!result)
        result = array_scan_take(scan, true, &own->arrays);
    return result ? result
                  : array_scan_open(job->observer, scan, &request, &own->arrays, &own->like);
}

static status choose_center(const double asked[2], const struct scan_file *like, double *center) {
    *center = isnan(asked[0]) ? (double)(like->scan.columns - 1) / 2 : asked[0];
    if (like->scan.views && !isnan(asked[0]))
        return geometry_refuse_beside_views("--center", like->list_origin);
    return projection_check_center(asked, like, *center);
}

static status prepare_request(struct projection *own, double center) {
    const struct job *job = &own->workplace->job;
    const double voxel_size = job->settings->grid.voxel_size;
    const struct box box = own->volume.all.box;
    const struct volume volume = {
        .slices = box.frames.stop, .rows = box.rows.stop, .columns = box.columns.stop};
    struct projection_request *request = &own->request;
    request->geometry = geometry_of_scan(&own->like.scan, center, 1, 1);
    status result = volume_centre(&volume, &request->geometry, voxel_size, 1, &request->placed);
    if (result)
        return result;
    volume_place_plainly(job->observer, &volume, &request->geometry, voxel_size, &request->placed);
    result = volume_check_rays(&request->geometry, &request->placed);
    return result ? result : projection_choose_projector(&job->settings->reconstruction, request);
}

static status plan(void *self, struct workplace *workplace, const struct recon_scan *scan,
                   struct recon_array *volume, double *center) {
    struct projection *own = self;
    own->workplace = workplace;
    status result = take_shapes(own, scan, volume);
    if (!result)
        result = choose_center(workplace->job.settings->reconstruction.center, &own->like, center);
    if (!result)
        result = prepare_request(own, *center);
    if (!result)
        result = workplace_start_device(workplace, &own->volume, 1);
    if (result)
        return result;
    const int64_t output_bytes = array_bytes(own->arrays.frames[ROLE_PROJECTION].all);
    result = workplace_wait_for_device(workplace, &own->volume,
                                       scan->projections.data ? 0 : output_bytes);
    return result ? result : projection_stream_plan(&workplace->job, &own->request, &own->stream);
}

static status read_slices(const void *self, struct range slices, struct buffers *buffers,
                          float *values) {
    (void)buffers;
    const struct projection *own = self;
    struct box box = own->volume.all.box;
    box.frames = slices;
    const status result = given_array_read(&own->volume, array_dense(values, SAMPLE_FLOAT32, box));
    bool are_finite = true;
    for (int64_t i = 0; i < box_size(box); i++)
        are_finite &= isfinite(values[i]) != 0;
    return result || are_finite ? result : projection_refuse_voxels();
}

static status write_bytes(const void *self, struct range bytes, const void *data) {
    const struct projection *own = self;
    const struct box box = own->projections.all.box;
    const struct volume frames = {.slices = box.frames.stop,
                                  .rows = box.rows.stop,
                                  .columns = box.columns.stop,
                                  .type = SAMPLE_FLOAT32};
    const int64_t each = sample_bytes(frames.type);
    const struct piece piece =
        piece_of(&frames, (struct range){bytes.start / each, bytes.stop / each}, data);
    return given_array_write(&own->projections, &piece);
}

static status execute(void *self, const struct recon_scan *scan, const struct recon_array *volume) {
    struct projection *own = self;
    const struct device *device = own->workplace->context.device;
    const struct array voxels = array_dense(NULL, SAMPLE_FLOAT32, own->request.placed.voxels);
    status result = given_array_take_like(volume, "the volume", voxels, &own->volume);
    if (!result)
        result = given_array_take_like(&scan->projections, "the projections",
                                       own->arrays.frames[ROLE_PROJECTION].all, &own->projections);
    if (!result)
        result = given_array_check_apart(&own->projections, &own->volume, 1);
    if (result)
        return result;
    const struct given_array both[] = {own->volume, own->projections};
    const struct projection_ends ends = {.self = own,
                                         .read = read_slices,
                                         .write = write_bytes,
                                         .volume = given_array_on(&own->volume, device),
                                         .projections = given_array_on(&own->projections, device)};
    result = workplace_wait_for_arrays(own->workplace, both, COUNT_OF(both));
    return result ? result : projection_stream_run(&own->stream, &ends);
}

static void destroy(void *self) {
    struct projection *own = self;
    projection_stream_free(&own->stream);
    scan_file_close(&own->like);
}

const struct task_kind projection_task = {.options = FOR_ARRAY_PROJECT,
                                          .plan_bytes = sizeof(struct projection),
                                          .plan = plan,
                                          .execute = execute,
                                          .destroy = destroy};
