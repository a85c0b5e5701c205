#include "tomo/project/ray_projector.h"

#include "core/memory.h"
#include "tomo/project/ray_views.h"

#include <stdlib.h>

struct rays {
    struct device *device;
    struct ray_job job; /* all but the arrays */
    struct grid most_voxels, most_projections;
    int64_t view_bytes, scratch_bytes;
};

static int64_t view_bytes(const struct projector_setup *setup) {
    return setup->geometry.count * (int64_t)sizeof(struct ray_view);
}

static int64_t scratch_bytes(const struct device *device, const struct projector_setup *setup) {
    return device->backend->rays->scratch(setup->most_voxels, setup->most_projections) *
           (int64_t)sizeof(float);
}

static int64_t bytes(const struct device *device, const struct projector_setup *setup) {
    return view_bytes(setup) + scratch_bytes(device, setup);
}

static struct ray_job job_of(const struct geometry *geometry, const struct voxel_grid *grid) {
    const float width = (float)(grid->width * geometry_length_factor(geometry));
    const float thickness = (float)(grid->thickness * geometry_length_factor(geometry));
    return (struct ray_job){.voxel_size = {.x = width, .y = width, .z = thickness},
                            .grid_middle = {.x = (float)(grid->columns - 1) / 2,
                                            .y = (float)(grid->rows - 1) / 2,
                                            .z = (float)(grid->slices - 1) / 2},
                            .middle_column = (float)(geometry->columns - 1) / 2,
                            .middle_row = (float)(geometry->rows - 1) / 2};
}

static status send_views(struct rays *rays, const struct projector_setup *setup) {
    struct ray_view *views = memory_zeroed(setup->geometry.count, sizeof *views);
    if (!views)
        return fail_memory("the views");
    void *memory = NULL;
    const status result = device_allocate(rays->device, rays->view_bytes, &memory);
    rays->job.views = memory;
    rays->job.is_upright = ray_views_fill(&setup->geometry, &setup->grid, views);
    if (!result)
        device_copy_bytes(rays->device, memory, views, rays->view_bytes);
    free(views);
    return result;
}

static status create(struct device *device, const struct projector_setup *setup, void **self) {
    struct rays *rays = memory_zeroed(1, sizeof *rays);
    *self = rays;
    if (!rays)
        return fail_memory("the projector");
    *rays = (struct rays){.device = device,
                          .job = job_of(&setup->geometry, &setup->grid),
                          .most_voxels = grid_of_box(setup->most_voxels),
                          .most_projections = grid_of_box(setup->most_projections),
                          .view_bytes = view_bytes(setup),
                          .scratch_bytes = scratch_bytes(device, setup)};
    if (rays->scratch_bytes / (int64_t)sizeof(float) > INT32_MAX)
        return fail_input("a block of %d slices of %d columns, with views of %d x %d pixels, is "
                          "too large to project at once",
                          rays->most_voxels.frames, rays->most_voxels.columns,
                          rays->most_projections.rows, rays->most_projections.columns);
    void *scratch = NULL;
    const status result = device_allocate(device, rays->scratch_bytes, &scratch);
    rays->job.scratch = scratch;
    return result ? result : send_views(rays, setup);
}

static bool fits(struct array array, struct grid most) {
    const struct grid size = grid_of_box(array.box);
    return array.type == SAMPLE_FLOAT32 && size.columns <= most.columns && size.rows <= most.rows &&
           size.frames <= most.frames;
}

static struct ray_job job_for(const struct rays *rays, struct array voxels,
                              struct array projections, enum deposit how) {
    assert(fits(voxels, rays->most_voxels) && fits(projections, rays->most_projections));
    struct ray_job job = rays->job;
    job.voxels = voxels;
    job.projections = projections;
    job.how = how;
    return job;
}

static status forward(void *self, struct array voxels, struct array projections, enum deposit how) {
    const struct rays *rays = self;
    const struct ray_job job = job_for(rays, voxels, projections, how);
    if (box_size(projections.box) > 0)
        rays->device->backend->rays->forward(rays->device, &job);
    return STATUS_OK;
}

static status adjoint(void *self, struct array projections, struct array voxels, enum deposit how) {
    const struct rays *rays = self;
    const struct ray_job job = job_for(rays, voxels, projections, how);
    if (box_size(voxels.box) > 0)
        rays->device->backend->rays->adjoint(rays->device, &job);
    return STATUS_OK;
}

static void destroy(void *self) {
    struct rays *rays = self;
    device_release(rays->device, (void *)rays->job.views, rays->view_bytes);
    device_release(rays->device, rays->job.scratch, rays->scratch_bytes);
    free(rays);
}

/* Linear interpolation blurs by 0 to 1/4, depending on where a ray passes between the voxels. */
const struct projector_kind ray_projector = {.blur = 0.125F,
                                             .bytes = bytes,
                                             .create = create,
                                             .forward = forward,
                                             .adjoint = adjoint,
                                             .destroy = destroy};
