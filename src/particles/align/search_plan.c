#include "particles/align/search_plan.h"

#include "particles/align/backend.h"
#include "particles/align/templates.h"
#include "particles/references.h"
#include "tomo/passes_run.h"

#include <stdlib.h>

int64_t search_reference_bytes(const struct align_shape *shape) {
    return (int64_t)shape->references * shape->box * shape->box * (int64_t)sizeof(float);
}

static struct global_shape global_shape_of(const struct align_shape *shape,
                                           const struct coarse_grid *grid) {
    const int projections = align_views(shape) * grid->angles;
    return (struct global_shape){.samples = grid->samples,
                                 .shifts = grid->side * grid->side,
                                 .projections = projections,
                                 .batch = shape->batch,
                                 .kept = (int)smaller(ALIGN_KEPT, projections)};
}

static int64_t projection_bytes(const struct global_shape *shape) {
    return (int64_t)shape->projections * shape->samples * (int64_t)sizeof(struct complex32);
}

static int64_t lay_out_work(const struct device *device, struct align_work *work, void *block) {
    const struct align_shape *shape = &work->shape;
    const int64_t batch = shape->batch;
    const int64_t planes = batch * plane_length(shape->box);
    const int64_t samples = coarse_grid_finest(shape).samples;
    struct carver carver = {.block = block};
    work->groups = carve(&carver, shape->group_count, sizeof *work->groups);
    work->typical_ctf = carve(&carver, shape->box + 1, sizeof(float));
    work->frequencies = carve(&carver, samples, sizeof *work->frequencies);
    work->views = carve(&carver, align_views(shape), sizeof *work->views);
    work->picks = carve(&carver, batch, sizeof *work->picks);
    work->particles = carve(&carver, batch, sizeof *work->particles);
    work->filtered = carve(&carver, planes, sizeof *work->filtered);
    work->windowed = carve(&carver, planes, sizeof *work->windowed);
    work->scales = carve(&carver, batch, sizeof *work->scales);
    work->values = carve(&carver, batch * samples, sizeof *work->values);
    work->candidates = carve(&carver, batch * ALIGN_KEPT, sizeof *work->candidates);
    work->trials = carve(&carver, batch * ALIGN_TRIALS, sizeof *work->trials);
    work->best = carve(&carver, batch, sizeof *work->best);
    if (shape->has_map) {
        work->spectra = carve(&carver, planes, sizeof *work->spectra);
        work->map.box = shape->box;
        if (device->has_own_memory)
            work->map.values = carve(&carver, cube_bytes(2 * shape->box), 1);
    } else {
        work->references = carve(&carver, search_reference_bytes(shape), 1);
        work->class_sums = carve(&carver, search_reference_bytes(shape), 1);
        work->starts = carve(&carver, shape->references + 1, sizeof *work->starts);
        work->members = carve(&carver, batch, sizeof *work->members);
    }
    return carved_bytes(&carver);
}

static int64_t lay_out_host(struct search *search, void *block) {
    const struct align_shape *shape = &search->work.shape;
    struct carver carver = {.block = block};
    search->picks = carve(&carver, shape->batch, sizeof *search->picks);
    search->starts = carve(&carver, shape->references + 2, sizeof *search->starts);
    search->members = carve(&carver, shape->batch, sizeof *search->members);
    search->particles = carve(&carver, shape->batch, sizeof *search->particles);
    search->best = carve(&carver, shape->batch, sizeof *search->best);
    search->candidates =
        carve(&carver, (int64_t)2 * CONTRAST_MOST_IMAGES * ALIGN_KEPT, sizeof *search->candidates);
    return carved_bytes(&carver);
}

struct need search_need(const struct device *device, const struct align_shape *shape) {
    struct search sizes = {.work = {.shape = *shape}};
    const struct coarse_grid grid = coarse_grid_finest(shape);
    const struct global_shape global = global_shape_of(shape, &grid);
    const int64_t padded = shape->has_map ? cube_bytes(2 * shape->box) : 0;
    const int64_t for_transforms =
        shape->batch * plane_length(shape->box) * (int64_t)sizeof(struct complex32);
    return (struct need){.host = search_reference_bytes(shape) + padded +
                                 templates_bytes(shape, device->threads) +
                                 lay_out_host(&sizes, NULL),
                         .device = lay_out_work(device, &sizes.work, NULL) + for_transforms +
                                   projection_bytes(&global) +
                                   device->backend->global->workspace_bytes(device, &global)};
}

void search_send(const struct search *search, const void *array, const void *values, int64_t count,
                 size_t size) {
    if (count > 0)
        device_copy_bytes(search->device, (void *)array, values, count * (int64_t)size);
}

status search_wait(const struct search *search) {
    return passes_finish(search->device, NULL);
}

/* A mirrored reference is the view from behind, which RELION writes as a tilt of 180°. */
static status send_views(const struct search *search) {
    const struct search_space *space = search->space;
    const int count = align_views(&space->shape);
    struct reference_view *views = memory_zeroed(count, sizeof *views);
    if (!views)
        return fail_memory("the views");
    for (int i = 0; i < count; i++) {
        struct euler angles = {.tilt = i < space->shape.references ? 0 : 180};
        if (space->directions)
            angles = space->directions[i];
        const struct rotation rotation = rotation_from_euler(angles);
        struct particle view = {0};
        particle_set_rotation(&view, &rotation);
        memcpy(views[i].axes, view.axes, sizeof view.axes);
    }
    search_send(search, search->work.views, views, count, sizeof *views);
    free(views);
    return STATUS_OK;
}

static status clear_class_sums(const struct search *search) {
    const int64_t bytes = search_reference_bytes(&search->work.shape);
    void *zeros = memory_map(bytes);
    if (!zeros)
        return fail_memory("the averages");
    search_send(search, search->work.class_sums, zeros, bytes, 1);
    memory_unmap(zeros, bytes);
    return STATUS_OK;
}

status search_open(struct device *device, const struct search_space *space, struct search **made) {
    const struct align_shape *shape = &space->shape;
    assert(shape->batch > 0);
    struct search *search = *made = memory_zeroed(1, sizeof *search);
    if (!search)
        return fail_memory("the search");
    *search = (struct search){.device = device, .space = space, .work = {.shape = *shape}};
    struct align_work *work = &search->work;
    search->block_bytes = lay_out_work(device, work, NULL);
    status result = scratch_reserve(&search->host, lay_out_host(search, NULL));
    if (!result)
        result = device_allocate(device, search->block_bytes, &search->block);
    if (!result)
        result = passes_begin(device);
    if (result)
        return result;
    lay_out_host(search, search->host.data);
    lay_out_work(device, work, search->block);
    search_send(search, work->groups, space->groups, shape->group_count, sizeof *space->groups);
    search_send(search, work->typical_ctf, space->typical_ctf, shape->box + 1, sizeof(float));
    result = send_views(search);
    if (!result && !shape->has_map)
        result = clear_class_sums(search);
    if (!result)
        result = device->backend->align->transform(device, shape, work->filtered, 0, false);
    if (!result && align_filters(shape))
        result = device->backend->align->transform(device, shape, work->filtered, 0, true);
    return result ? result : search_wait(search);
}

static void drop_global(struct search *search) {
    search->device->backend->global->destroy(search->global);
    device_release(search->device, search->projections, search->projection_bytes);
    search->global = NULL;
    search->projections = NULL;
}

void search_close(struct search *search) {
    if (!search)
        return;
    drop_global(search);
    device_release(search->device, search->block, search->block_bytes);
    cube_destroy(&search->padded);
    scratch_free(&search->host);
    free(search);
}

/* For the work's grid. */
static status plan_global(struct search *search) {
    struct align_work *work = &search->work;
    const struct coarse_grid *grid = &work->grid;
    const struct global_shape shape = global_shape_of(&work->shape, grid);
    struct frequency *frequencies = memory_zeroed(shape.samples, sizeof *frequencies);
    struct global_shift *shifts = memory_zeroed(shape.shifts, sizeof *shifts);
    status result = STATUS_OK;
    if (frequencies && shifts) {
        const float box = (float)work->shape.box;
        for (int i = 0; i < shape.shifts; i++) {
            shifts[i].x = coarse_shift(&work->shape, grid, i % grid->side) / box;
            shifts[i].y = coarse_shift(&work->shape, grid, i / grid->side) / box;
        }
        templates_list_frequencies(grid, frequencies);
        search_send(search, work->frequencies, frequencies, shape.samples, sizeof *frequencies);
        const struct global_grid points = {.frequencies = frequencies, .shifts = shifts};
        result =
            search->device->backend->global->plan(search->device, &shape, &points, &search->global);
    } else {
        result = fail_memory("the search's grid");
    }
    free(frequencies);
    free(shifts);
    work->kept = shape.kept;
    search->projection_bytes = projection_bytes(&shape);
    if (result)
        return result;
    return device_allocate(search->device, search->projection_bytes, (void **)&search->projections);
}

/* Changes the images, which are [reference][y][x]. */
static status hand_over(struct search *search, float *images) {
    struct device *device = search->device;
    struct align_work *work = &search->work;
    const struct align_shape *shape = &work->shape;
    status result = passes_begin(device);
    if (!result && shape->has_ctf)
        result = images_filter(images, shape->references, shape->box, search->space->typical_ctf,
                               false, device->threads);
    if (result)
        return result;
    templates_normalise(shape, images, device->threads);
    if (!shape->has_map)
        search_send(search, work->references, images, search_reference_bytes(shape), 1);
    drop_global(search);
    result = templates_choose_grid(shape, images, device->threads, &work->grid);
    if (!result)
        result = plan_global(search);
    if (!result)
        result = templates_make(device, shape, &work->grid, images, search->projections);
    if (!result)
        result = device->backend->global->set_projections(search->global, search->projections);
    return result ? result : search_wait(search);
}

status search_set_references(struct search *search, const float *images) {
    assert(!search->work.shape.has_map);
    const int64_t bytes = search_reference_bytes(&search->work.shape);
    float *copies = memory_map(bytes);
    if (!copies)
        return fail_memory("the references");
    memcpy(copies, images, (size_t)bytes);
    const status result = hand_over(search, copies);
    memory_unmap(copies, bytes);
    return result;
}

status search_set_map(struct search *search, const float *map, const float *gains) {
    struct align_work *work = &search->work;
    const struct align_shape *shape = &work->shape;
    const int threads = search->device->threads;
    assert(shape->has_map);
    const int64_t bytes = search_reference_bytes(shape);
    float *projections = memory_map(bytes);
    if (!projections)
        return fail_memory("the references");
    cube_destroy(&search->padded);
    status result = map_pad(map, shape->box, gains, threads, &search->padded);
    if (!result)
        result = map_project(&search->padded, search->space->directions, shape->references, threads,
                             projections);
    if (!result)
        result = hand_over(search, projections);
    memory_unmap(projections, bytes);
    if (result)
        return result;
    if (search->device->has_own_memory)
        search_send(search, work->map.values, search->padded.data, cube_bytes(2 * shape->box), 1);
    else
        work->map.values = search->padded.data;
    return STATUS_OK;
}

struct coarse_grid search_grid(const struct search *search) {
    return search->work.grid;
}

status search_take_class_sums(struct search *search, float *sums) {
    assert(!search->work.shape.has_map);
    status result = passes_begin(search->device);
    if (result)
        return result;
    device_copy_bytes(search->device, sums, search->work.class_sums,
                      search_reference_bytes(&search->work.shape));
    result = search_wait(search);
    return result ? result : clear_class_sums(search);
}
