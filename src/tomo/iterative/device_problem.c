#include "tomo/iterative/device_problem.h"

#include "core/memory.h"
#include "tomo/iterative/balance.h"

#include <stdlib.h>

static status forward(void *self, struct field *voxels, struct field *rays) {
    const struct device_problem *own = self;
    return own->projector.kind->forward(own->projector.self,
                                        device_space_array(&own->voxels, voxels),
                                        device_space_array(&own->rays, rays), DEPOSIT_SET);
}

static status adjoint(void *self, struct field *rays, struct field *voxels) {
    const struct device_problem *own = self;
    return own->projector.kind->adjoint(own->projector.self, device_space_array(&own->rays, rays),
                                        device_space_array(&own->voxels, voxels), DEPOSIT_SET);
}

static status set_gains(void *self, const float *gains) {
    struct device_problem *own = self;
    row_filter_destroy(own->filter);
    own->filter = NULL;
    return row_filter_create(own->rays.device, own->most_rays, gains, &own->filter);
}

static status apply_filter(void *self, struct field *rays) {
    const struct device_problem *own = self;
    return row_filter_apply(own->filter, device_space_array(&own->rays, rays));
}

int64_t device_problem_bytes(const struct projector_kind *kind, const struct device *device,
                             const struct projector_setup *setup,
                             const struct solver_kind *solver) {
    /* The data and their weights come with the problem. */
    const int64_t floats = solver->voxel_fields * box_size(setup->most_voxels) +
                           (solver->ray_fields + 2) * box_size(setup->most_projections);
    return floats * (int64_t)sizeof(float) + kind->bytes(device, setup) +
           row_filter_bytes(setup->most_projections);
}

status device_problem_create(const struct projector_kind *kind, struct device *device,
                             const struct projector_setup *setup, struct device_problem *own) {
    const int length = row_filter_length(range_length(setup->most_projections.columns));
    *own = (struct device_problem){.most_rays = setup->most_projections,
                                   .balance = memory_zeroed(length / 2 + 1, sizeof(float))};
    if (!own->balance)
        return fail_memory("the solver's filter");
    balance_gains(&setup->geometry, &setup->grid, length, own->balance);
    device_space_open(device, setup->most_voxels, &own->voxels);
    device_space_open(device, setup->most_projections, &own->rays);
    own->problem = (struct problem){.model = {.domain = &own->voxels.space,
                                              .range = &own->rays.space,
                                              .self = own,
                                              .forward = forward,
                                              .adjoint = adjoint},
                                    .filter = {.frequencies = length / 2 + 1,
                                               .balance = own->balance,
                                               .self = own,
                                               .set_gains = set_gains,
                                               .apply = apply_filter},
                                    .voxel_length = setup->grid.width *
                                                    geometry_length_factor(&setup->geometry),
                                    .frame_gain = setup->grid.width / setup->grid.thickness};
    const struct space *rays = &own->rays.space;
    status result = rays->kind->create_field(rays->self, &own->problem.data);
    if (!result)
        result = rays->kind->create_field(rays->self, &own->problem.weights);
    return result ? result : projector_create(kind, device, setup, &own->projector);
}

void device_problem_destroy(struct device_problem *own) {
    if (!own->balance)
        return;
    const struct space *rays = &own->rays.space;
    rays->kind->destroy_field(rays->self, own->problem.data);
    rays->kind->destroy_field(rays->self, own->problem.weights);
    projector_destroy(&own->projector);
    row_filter_destroy(own->filter);
    free(own->balance);
    *own = (struct device_problem){0};
}
