#include "particles/search.h"

#include "core/memory.h"
#include "particles/references.h"

#include <assert.h>
#include <stdlib.h>

int64_t search_reference_bytes(const struct align_shape *shape) {
    return (int64_t)shape->references * shape->polar.box * shape->polar.box *
           (int64_t)sizeof(float);
}

struct need search_need(const struct device *device, const struct align_shape *shape) {
    const int64_t padded = shape->has_map ? cube_bytes(2 * shape->polar.box) : 0;
    return (struct need){.host = search_reference_bytes(shape) + padded,
                         .device = device->backend->align->workspace_bytes(device, shape)};
}

status search_open(struct device *device, const struct search_space *space, struct search *search) {
    const int batch = space->shape.batch;
    assert(batch > 0);
    *search = (struct search){.space = space,
                              .backend = device->backend->align,
                              .threads = device->threads,
                              .picks = memory_zeroed(batch, sizeof *search->picks),
                              .classes = memory_zeroed(batch, sizeof *search->classes),
                              .particles = memory_zeroed(batch, sizeof *search->particles),
                              .matches = memory_zeroed(batch, sizeof *search->matches),
                              .scores = memory_zeroed(batch, sizeof *search->scores)};
    if (!search->picks || !search->classes || !search->particles || !search->matches ||
        !search->scores)
        return fail_memory("a batch");
    return search->backend->plan(device, &space->shape, &search->plan);
}

void search_close(struct search *search) {
    if (search->backend)
        search->backend->destroy(search->plan);
    cube_destroy(&search->padded);
    free(search->picks);
    free(search->classes);
    free(search->particles);
    free(search->matches);
    free(search->scores);
    *search = (struct search){0};
}

/* Multiplies the images by the typical CTF, in place, and gives them to the back end. */
static status hand_over(const struct search *search, float *images) {
    const struct search_space *space = search->space;
    const struct align_shape *shape = &space->shape;
    if (shape->has_ctf) {
        const status result = images_filter(images, shape->references, shape->polar.box,
                                            space->typical_ctf, false, search->threads);
        if (result)
            return result;
    }
    const struct align_references references = {
        .images = images, .typical_ctf = space->typical_ctf, .map = search->padded.data};
    return search->backend->set_references(search->plan, &references);
}

status search_set_references(struct search *search, const float *images) {
    assert(!search->space->shape.has_map);
    const int64_t bytes = search_reference_bytes(&search->space->shape);
    float *copies = memory_map(bytes);
    if (!copies)
        return fail_memory("the references");
    memcpy(copies, images, (size_t)bytes);
    const status result = hand_over(search, copies);
    memory_unmap(copies, bytes);
    return result;
}

status search_set_map(struct search *search, const float *map, const float *gains) {
    const struct align_shape *shape = &search->space->shape;
    assert(shape->has_map);
    const int64_t bytes = search_reference_bytes(shape);
    float *projections = memory_map(bytes);
    if (!projections)
        return fail_memory("the references");
    cube_destroy(&search->padded);
    status result = map_pad(map, shape->polar.box, gains, search->threads, &search->padded);
    if (!result)
        result = map_project(&search->padded, search->space->directions, shape->references,
                             search->threads, projections);
    if (!result)
        result = hand_over(search, projections);
    memory_unmap(projections, bytes);
    return result;
}

static struct align_batch pick_images(const struct search *search,
                                      const struct search_batch *batch) {
    struct align_batch picked = {
        .images = batch->images, .picks = search->picks, .particles = search->particles};
    for (int i = 0; i < batch->count; i++) {
        if (batch->half != BOTH_HALVES && batch->particles[i].half != batch->half)
            continue;
        search->picks[picked.count] = i;
        search->particles[picked.count++] = batch->particles[i];
    }
    return picked;
}

/* Refinement can carry an origin past the shifts that were searched. */
static void limit_origin(float origin[2], float most) {
    for (int axis = 0; axis < 2; axis++)
        origin[axis] = fminf(fmaxf(origin[axis], -most), most);
}

/* A blank image, which is in no class, keeps the pose of its match. */
static status refine_poses(const struct search *search, const struct align_batch *picked,
                           struct found_pose *poses) {
    const status result = search->backend->refine(search->plan, picked, search->scores);
    if (result)
        return result;
    for (int i = 0; i < picked->count; i++) {
        limit_origin(picked->particles[i].origin, search->space->max_shift);
        if (search->classes[i] >= 0)
            poses[picked->picks[i]] = pose_of_particle(&picked->particles[i], search->scores[i]);
    }
    return STATUS_OK;
}

status search_find_poses(const struct search *search, const struct search_batch *batch,
                         struct found_pose *poses) {
    const struct search_space *space = search->space;
    assert(batch->count <= space->shape.batch);
    const struct align_batch picked = pick_images(search, batch);
    if (picked.count == 0)
        return STATUS_OK;
    const status result = search->backend->match(search->plan, &picked, search->matches);
    if (result)
        return result;
    for (int i = 0; i < picked.count; i++) {
        struct match *match = &search->matches[i];
        limit_origin(match->origin, space->max_shift);
        struct found_pose *pose = &poses[picked.picks[i]];
        *pose = pose_of_match(&space->shape, space->directions, match);
        particle_set_pose(&picked.particles[i], pose);
        search->classes[i] = match->score != 0 ? (int32_t)pose->class_number - 1 : -1;
    }
    if (space->shape.has_map)
        return refine_poses(search, &picked, poses);
    return search->backend->add_to_classes(search->plan, &picked, search->classes);
}

status search_class_sums(const struct search *search, float *sums) {
    assert(!search->space->shape.has_map);
    return search->backend->class_sums(search->plan, sums);
}
