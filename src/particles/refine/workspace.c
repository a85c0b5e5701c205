#include "particles/refine/workspace.h"

#include "tomo/passes_run.h"

static void lay_out_device(struct workspace *workspace, struct carver *carver) {
    const struct particle_set *set = workspace->set;
    const int64_t batch = workspace->batch;
    const int64_t shells = workspace->samples->shells;
    const int64_t length = workspace->samples->length;
    const int64_t trials = batch * MOST_TRIALS_OF_AN_IMAGE;
    workspace->own.indices = carve(carver, length, sizeof(struct sample_index));
    workspace->own.shell_starts = carve(carver, shells + 1, sizeof(int32_t));
    workspace->own.groups = carve(carver, set->group_count, sizeof(struct optics_group));
    workspace->own.particles = carve(carver, batch, sizeof(struct particle));
    workspace->own.precisions = carve(carver, set->group_count * shells, sizeof(float));
    workspace->own.variances = carve(carver, set->box / 2 + 2, sizeof(float));
    workspace->own.ramps = carve(carver, batch, sizeof(struct ramp));
    workspace->own.planes =
        carve(carver, batch * plane_length(particle_slot_box(set)), sizeof(struct complex32));
    workspace->own.streamed = carve(carver, batch * length, sizeof(struct complex32));
    workspace->own.weighted.values = carve(carver, batch * length, sizeof(struct complex32));
    workspace->own.weighted.weights = carve(carver, batch * length, sizeof(float));
    workspace->own.trials = carve(carver, trials, sizeof(struct pose_trial));
    workspace->own.sums = carve(carver, trials, sizeof(struct trial_sums));
    workspace->own.rings = carve(carver, batch * shells, sizeof(struct ring_sums));
}

static void lay_out_host(struct workspace *workspace, struct carver *carver) {
    const int64_t batch = workspace->batch;
    workspace->trials = carve(carver, batch * MOST_TRIALS_OF_AN_IMAGE, sizeof(struct pose_trial));
    workspace->sums = carve(carver, batch * MOST_TRIALS_OF_AN_IMAGE, sizeof(struct trial_sums));
    workspace->rings = carve(carver, batch * workspace->samples->shells, sizeof(struct ring_sums));
}

struct need workspace_need(const struct particle_set *set, const struct sample_list *samples,
                           int batch) {
    struct workspace workspace = {.set = set, .samples = samples, .batch = batch};
    struct carver host = {0};
    struct carver device = {0};
    lay_out_host(&workspace, &host);
    lay_out_device(&workspace, &device);
    /* A transform may ask for as much again as its planes. */
    const int64_t planes =
        batch * plane_length(particle_slot_box(set)) * (int64_t)sizeof(struct complex32);
    return (struct need){.host = carved_bytes(&host), .device = carved_bytes(&device) + planes};
}

static void upload(const struct workspace *workspace, void *target, const void *source,
                   int64_t count, size_t size) {
    if (count > 0)
        device_copy_bytes(workspace->device, target, source, count * (int64_t)size);
}

status workspace_open(struct device *device, const struct particle_set *set,
                      const struct sample_list *samples, int batch, struct workspace *workspace) {
    *workspace =
        (struct workspace){.device = device, .set = set, .samples = samples, .batch = batch};
    struct carver measure = {0};
    lay_out_device(workspace, &measure);
    workspace->bytes = carved_bytes(&measure);
    status result = device_allocate(device, workspace->bytes, (void **)&workspace->block);
    if (!result)
        result = scratch_reserve(&workspace->on_host, workspace_need(set, samples, batch).host);
    if (result)
        return result;
    lay_out_device(workspace, &(struct carver){.block = workspace->block});
    lay_out_host(workspace, &(struct carver){.block = workspace->on_host.data});
    upload(workspace, workspace->own.indices, samples->indices, samples->length,
           sizeof *samples->indices);
    upload(workspace, workspace->own.shell_starts, samples->shell_starts, samples->shells + 1,
           sizeof *samples->shell_starts);
    upload(workspace, workspace->own.groups, set->groups, set->group_count, sizeof *set->groups);
    return STATUS_OK;
}

void workspace_close(struct workspace *workspace) {
    if (workspace->block)
        device_release(workspace->device, workspace->block, workspace->bytes);
    scratch_free(&workspace->on_host);
    *workspace = (struct workspace){0};
}

status workspace_fetch(struct device *device, void *target, const void *source, int64_t bytes) {
    const struct box box = box_of_size(1, 1, bytes);
    return passes_copy(device, array_dense(target, SAMPLE_UINT8, box),
                       array_dense(source, SAMPLE_UINT8, box), NULL);
}

static status wait_for(struct device *device) {
    const status result = passes_begin(device);
    return result ? result : passes_finish(device, NULL);
}

void workspace_set_noise(const struct workspace *workspace, const float *precisions,
                         const float *variances) {
    const struct particle_set *set = workspace->set;
    upload(workspace, workspace->own.precisions, precisions,
           (int64_t)set->group_count * workspace->samples->shells, sizeof *precisions);
    upload(workspace, workspace->own.variances, variances, set->box / 2 + 2, sizeof *variances);
}

void workspace_select(struct workspace *workspace, struct range rows, struct complex32 *values) {
    assert(range_length(rows) <= workspace->batch);
    workspace->rows = rows;
    workspace->spectra = (struct spectra){.indices = workspace->own.indices,
                                          .length = workspace->samples->length,
                                          .values = values,
                                          .particles = workspace->own.particles,
                                          .groups = workspace->own.groups};
    upload(workspace, workspace->own.particles, workspace->set->particles + rows.start,
           range_length(rows), sizeof(struct particle));
}

/* The least box above `done` in the batch; 0 if there is none. */
static int next_box(const struct workspace *workspace, int done) {
    const struct particle_set *set = workspace->set;
    int next = 0;
    for (int64_t row = workspace->rows.start; row < workspace->rows.stop; row++) {
        const int box = set->groups[set->particles[row].group].box;
        if (box > done && (next == 0 || box < next))
            next = box;
    }
    return next;
}

status workspace_transform(const struct workspace *workspace, const void *images) {
    struct device *device = workspace->device;
    const struct refine_backend *backend = device->backend->refine;
    const int count = (int)range_length(workspace->rows);
    for (int box = next_box(workspace, 0); box > 0; box = next_box(workspace, box)) {
        const struct planes_step planes = {.images = images,
                                           .type = workspace->set->type,
                                           .slot_box = particle_slot_box(workspace->set),
                                           .box = box,
                                           .ramps = workspace->own.ramps,
                                           .planes = workspace->own.planes};
        const struct list_step list = {
            .planes = planes.planes, .box = box, .spectra = workspace->spectra};
        backend->ramps(device, &(struct ramps_step){planes}, (struct grid){count, 1, 1});
        backend->planes(device, &planes, (struct grid){box, box, count});
        const status result = backend->transform(device, &planes, count, workspace->batch);
        if (result)
            return result;
        backend->list(device, &list, (struct grid){list.spectra.length, count, 1});
    }
    return wait_for(device);
}

static void upload_trials(const struct workspace *workspace, int count) {
    assert(count <= workspace->batch * MOST_TRIALS_OF_AN_IMAGE);
    upload(workspace, workspace->own.trials, workspace->trials, count, sizeof(struct pose_trial));
}

void workspace_weigh(struct workspace *workspace, int count, struct sample_band band) {
    assert(count <= workspace->batch);
    const int samples = sample_list_length(workspace->samples, band.radius);
    workspace->own.weighted.length = samples;
    const struct weigh_step step = {.spectra = workspace->spectra,
                                    .trials = workspace->own.trials,
                                    .precisions = workspace->own.precisions,
                                    .shells = workspace->samples->shells,
                                    .band = band,
                                    .weighted = workspace->own.weighted};
    upload_trials(workspace, count);
    workspace->device->backend->refine->weigh(workspace->device, &step,
                                              (struct grid){samples, count, 1});
}

static struct trials trials_within(const struct workspace *workspace, int count, float radius) {
    const struct trials trials = {.spectra = workspace->spectra,
                                  .weighted = workspace->own.weighted,
                                  .list = workspace->own.trials,
                                  .count = count,
                                  .samples = sample_list_length(workspace->samples, radius),
                                  .radius = radius};
    assert(trials.samples <= trials.weighted.length);
    upload_trials(workspace, count);
    return trials;
}

status workspace_compare(const struct workspace *workspace, int count,
                         const struct padded_map maps[2], float radius) {
    struct device *device = workspace->device;
    assert(count > 0 && 2 * radius < (float)maps->box);
    const struct trials trials = trials_within(workspace, count, radius);
    device->backend->refine->compare(device, &trials, maps, workspace->own.sums);
    return workspace_fetch(device, workspace->sums, workspace->own.sums,
                           count * (int64_t)sizeof *workspace->sums);
}

status workspace_insert(const struct workspace *workspace, int count, struct cell *cells, int box) {
    struct device *device = workspace->device;
    const struct trials trials = trials_within(workspace, count, (float)box / 2);
    const struct insertion insertion = {
        .cells = cells, .box = box, .variances = workspace->own.variances};
    device->backend->refine->insert(device, &trials, &insertion);
    return wait_for(device);
}

status workspace_rings(const struct workspace *workspace, int count, int shells,
                       const struct padded_map *maps, float radius) {
    struct device *device = workspace->device;
    assert(count > 0 && count <= workspace->batch && shells <= workspace->samples->shells);
    struct rings_step step = {.spectra = workspace->spectra,
                              .shell_starts = workspace->own.shell_starts,
                              .radius = radius,
                              .trials = workspace->own.trials,
                              .shells = shells,
                              .sums = workspace->own.rings};
    if (maps)
        memcpy(step.maps, maps, sizeof step.maps);
    upload_trials(workspace, count);
    device->backend->refine->rings(device, &step, (struct grid){shells, count, 1});
    return workspace_fetch(device, workspace->rings, workspace->own.rings,
                           (int64_t)count * shells * (int64_t)sizeof *workspace->rings);
}
