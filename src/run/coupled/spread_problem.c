#include "run/coupled/spread_problem.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "run/coupled/continued_views.h"

#include <stdlib.h>

/* Of the device's memory, one part in so many is kept for the projector and for reading; and one is
 * the room through which rays, or voxels, pass if they do not fit. */
enum { SPARED_PART = 8, RAY_ROOM_PART = 4, VOXEL_ROOM_PART = 2 };
static const int64_t most_spared = 2048 * MEBIBYTE;

/* The two rooms, and as much again for the projector and the buffers. */
int64_t spread_problem_least_bytes(const struct tomo_work *work) {
    const struct tomo_recipe *recipe = work->recipe;
    const int64_t view = recipe->cone.rows * recipe->cone.columns;
    const int64_t slice = box_frame_size(recipe->solved.wanted);
    return own_views_least_bytes(work) +
           (view + slice) * 2 * SPREAD_LEAST_ROOM * (int64_t)sizeof(float);
}

static struct geometry geometry_at(const struct tomo_slices *slices, int64_t time) {
    const struct scan_file *file = slices->file;
    return tomo_geometry_of(file, slices->recipe, scan_file_time(file, file->times.start + time));
}

struct box spread_problem_rays(const struct tomo_slices *slices, int64_t time) {
    const struct geometry geometry = geometry_at(slices, time);
    const struct box rays = domain_rays(&geometry, &slices->recipe->solved);
    /* Slices that no ray meets stay 0, whichever rays are fitted. */
    return box_size(rays) > 0 ? rays : box_of_size(1, 1, geometry.columns);
}

/* The domain is known only from the views, so the rays leave memory for the wanted slices. */
static status open_rays(const struct tomo_slices *slices, struct box rays, int64_t spared,
                        struct spread_problem *own) {
    struct job *job = slices->sink->job;
    const struct tomo_recipe *recipe = slices->recipe;
    const struct solver_kind *kind = recipe->solver.kind;
    const int64_t left = budget_device_left(&job->budget) - spared;
    const int64_t voxels = box_size(recipe->solved.wanted) / job->ranks->size;
    const int64_t voxel_bytes = kind->voxel_fields * voxels * (int64_t)sizeof(float);
    const struct spread_request request = {.noun = "the solver's rays",
                                           .box = rays,
                                           .granule = 2, /* as frames are cleaned in pairs */
                                           .fields = kind->ray_fields + 2,
                                           .most_bytes =
                                               left - smaller(voxel_bytes, left / RAY_ROOM_PART),
                                           .room_bytes = left / RAY_ROOM_PART,
                                           .scratch_folder = own->scratch_folder};
    const struct space *space = &own->rays.space;
    own->views.space = &own->rays;
    status result = spread_space_open(job, &request, &own->rays);
    if (!result)
        result = space->kind->create_field(space->self, &own->views.data);
    return result ? result : space->kind->create_field(space->self, &own->views.weights);
}

static status open_voxels(const struct tomo_slices *slices, int64_t spared,
                          struct spread_problem *own) {
    struct job *job = slices->sink->job;
    const struct solver_kind *kind = slices->recipe->solver.kind;
    const int64_t left = budget_device_left(&job->budget) - spared;
    const struct spread_request request = {.noun = "the solver's voxels",
                                           .box = voxel_grid_box(&own->domain.grid),
                                           .granule = 1,
                                           .fields = kind->voxel_fields,
                                           .has_neighbours = kind->coupling == COUPLING_NEIGHBOURS,
                                           .most_bytes = left,
                                           .room_bytes = left / VOXEL_ROOM_PART,
                                           .scratch_folder = own->scratch_folder};
    return spread_space_open(job, &request, &own->voxels);
}

/* Collective. Of the rank that keeps them furthest from its device. */
static const char *home_name(const struct spread_space *space) {
    static const char *const names[] = {[HOME_DEVICE] = "whole",
                                        [HOME_HOST] = "in blocks from the host's memory",
                                        [HOME_SCRATCH] = "in blocks from a scratch file"};
    int home = (int)space->home;
    ranks_reduce(space->job->ranks, &home, 1, SAMPLE_INT32, REDUCE_MAX);
    return names[home];
}

/* Collective. */
static void announce(const struct spread_problem *own) {
    const struct voxel_grid *grid = &own->domain.grid;
    const struct box rays = own->rays.space.box;
    const char *voxels_home = home_name(&own->voxels);
    const char *rays_home = home_name(&own->rays);
    log_info(own->rays.job->observer,
             "solving for %lld x %lld x %lld voxels (%s), from %s of %s (%s)",
             (long long)grid->slices, (long long)grid->rows, (long long)grid->columns, voxels_home,
             text_counted(range_length(rays.rows), "row").text,
             text_counted(range_length(rays.frames), "view").text, rays_home);
}

static int64_t bytes_to_spare(const struct tomo_slices *slices) {
    const struct tomo_work work = own_views_work(slices);
    const int64_t part = budget_device_left(&slices->sink->job->budget) / SPARED_PART;
    return larger(own_views_least_bytes(&work), smaller(most_spared, part));
}

/* A sink without files has no folder of its own. */
static status name_scratch_folder(const struct sink *sink, struct spread_problem *own) {
    const char *given = sink->job->settings->resources.scratch;
    if (!given && !sink->output.form)
        return STATUS_OK;
    own->scratch_folder = given ? strdup(given) : path_folder(sink->output.claim.partial);
    return ranks_agree(sink->job->ranks, own->scratch_folder ? STATUS_OK : fail_memory("a path"));
}

/* Collective. Reading leaves the continued columns as they are. */
static status fill_rays(struct tomo_slices *slices, int64_t time, struct continuation continuation,
                        const struct own_views *views) {
    struct field *const fields[] = {views->data, views->weights};
    status result = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(fields) && continuation.radius > 0 && !result; i++)
        result = space_fill(&views->space->space, fields[i], 0);
    if (!result)
        result = own_views_read(slices, time, views);
    return result ? result : continued_views_fill(continuation, views->space, views->data);
}

status spread_problem_open(struct tomo_slices *slices, int64_t time, struct spread_problem *own) {
    const struct tomo_recipe *recipe = slices->recipe;
    struct geometry geometry = geometry_at(slices, time);
    const int64_t spared = bytes_to_spare(slices);
    struct sample_shadow sample = {0};
    struct continuation continuation;
    status result =
        continued_views_aim(&geometry, recipe->sample_radius, recipe->fbp.blends, &continuation);
    struct box rays = spread_problem_rays(slices, time);
    own->views.measured = range_moved(rays.columns, continuation.added[0]);
    rays.columns.stop = geometry.columns;
    if (!result)
        result = name_scratch_folder(slices->sink, own);
    if (!result)
        result = open_rays(slices, rays, spared, own);
    if (!result)
        result = fill_rays(slices, time, continuation, &own->views);
    if (!result)
        result = own_views_find_sample(&own->views, &sample);
    if (result)
        return result;
    own->domain = domain_extended(&geometry, &recipe->solved, own->rays.space.box, &sample);
    result = open_voxels(slices, spared, own);
    if (!result)
        result = spread_model_create(&geometry, &own->domain.grid, &own->voxels, &own->rays,
                                     &own->model);
    if (result)
        return result;
    own->model.problem.data = own->views.data;
    own->model.problem.weights = own->views.weights;
    own->model.problem.guessed = continuation_guessed(&continuation);
    own->model.problem.margins = (struct margins){.rows = (int)own->domain.wanted.rows.start,
                                                  .columns = (int)own->domain.wanted.columns.start};
    announce(own);
    return STATUS_OK;
}

void spread_problem_close(struct spread_problem *own) {
    const struct space *rays = &own->rays.space;
    spread_model_destroy(&own->model);
    if (rays->kind) {
        rays->kind->destroy_field(rays->self, own->views.data);
        rays->kind->destroy_field(rays->self, own->views.weights);
    }
    spread_space_close(&own->voxels);
    spread_space_close(&own->rays);
    free(own->scratch_folder);
}
