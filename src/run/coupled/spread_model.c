/* Voxels stay with their rank, and rays travel. Each rank takes the blocks of its slab one by one,
 * and with each it visits the ranks in turn, beginning with itself. Only a block's shadow on a
 * group of that rank's views is projected, and sent or fetched.
 *
 * All ranks go through all rounds even after a failure, so none waits for ever. */
#include "run/coupled/spread_model.h"

#include "core/memory.h"
#include "mpi/exchange.h"
#include "tomo/geometry/shadow.h"
#include "tomo/iterative/balance.h"
#include "tomo/passes_run.h"
#include "tomo/project/ray_projector.h"

#include <stdlib.h>

/* Of a group of views that passes between ranks, unless one view is larger. */
static const int64_t most_passing_bytes = 128 * MEBIBYTE;

/* What a rank does with one block and one group. */
struct round {
    int turn;            /* its block falls on the views of the rank that is so many after it */
    struct box shadow;   /* there */
    struct box shaded;   /* of its own views, by the block of the rank that is as many before it */
    struct array voxels; /* its block, on the device */
    struct field *rays;
};

typedef status round_function(const struct spread_model *model, const struct round *round,
                              status so_far);

static int64_t block_slices(const struct spread_model *model) {
    return model->setup.most_voxels.frames.stop;
}

static int64_t group_views(const struct spread_model *model) {
    return model->setup.most_projections.frames.stop;
}

/* Of a rank's share of a space, cut into parts of that length. It is empty past the last. */
static struct box part_of(const struct spread_space *space, int rank, int64_t length,
                          int64_t number) {
    struct box box = space->space.box;
    box.frames = range_group(spread_share(space, rank), length, number);
    return box;
}

/* The first rank has the longest share. */
static int64_t most_parts(const struct spread_space *space, int64_t length) {
    return divide_up(range_length(spread_share(space, 0)), length);
}

/* In whole rows. A ray takes its samples from voxels that are less than one voxel away. */
static struct box shadow_on(const struct spread_model *model, struct box block, struct box group) {
    if (box_size(block) == 0 || box_size(group) == 0)
        return box_of_size(0, 0, 0);
    const struct geometry views = geometry_part(&model->setup.geometry, group.frames);
    struct box shadow = shadow_of_voxels(&views, &model->setup.grid, block, 1);
    shadow.frames = range_moved(shadow.frames, group.frames.start);
    shadow.columns = group.columns;
    shadow = box_overlap(shadow, group);
    return box_size(shadow) > 0 ? shadow : box_of_size(0, 0, 0);
}

static struct array holding(const struct float_store *store, struct box box) {
    return array_dense(store->array.data, SAMPLE_FLOAT32, box);
}

static status forward_own(const struct spread_model *model, const struct round *round) {
    struct array rays;
    status result = spread_borrow(model->rays, round->rays, round->shadow, ACCESS_UPDATE, &rays);
    if (!result)
        result = ray_projector.forward(model->projector.self, round->voxels, rays, DEPOSIT_ADD);
    return result ? result : spread_return(model->rays, round->rays, rays);
}

static status add_incoming(const struct spread_model *model, const struct round *round) {
    const struct array passing = holding(&model->passing, round->shaded);
    struct array rays;
    status result =
        passes_copy(model->device, passing, holding(&model->incoming, round->shaded), NULL);
    if (!result)
        result = spread_borrow(model->rays, round->rays, round->shaded, ACCESS_UPDATE, &rays);
    if (result)
        return result;
    const struct row_add_pass add = {.rows = float_rows_of(rays), .dense = passing.data};
    model->device->backend->passes->row_add(model->device, &add, add.rows.grid);
    return spread_return(model->rays, round->rays, rays);
}

static status forward_round(const struct spread_model *model, const struct round *round,
                            status result) {
    const bool projects = !result && box_size(round->shadow) > 0;
    if (round->turn == 0)
        return projects ? forward_own(model, round) : result;
    const struct array passing = holding(&model->passing, round->shadow);
    const struct array outgoing = holding(&model->outgoing, round->shadow);
    if (projects)
        result = ray_projector.forward(model->projector.self, round->voxels, passing, DEPOSIT_SET);
    if (projects && !result)
        result = passes_copy(model->device, outgoing, passing, NULL);
    exchange_round(model->job->ranks, round->turn, outgoing,
                   holding(&model->incoming, round->shaded));
    return result || box_size(round->shaded) == 0 ? result : add_incoming(model, round);
}

static status adjoint_round(const struct spread_model *model, const struct round *round,
                            status result) {
    const struct array outgoing = holding(&model->outgoing, round->shaded);
    const struct array incoming = holding(&model->incoming, round->shadow);
    if (round->turn > 0 && !result && box_size(round->shaded) > 0)
        result = spread_read(model->rays, round->rays, outgoing);
    if (round->turn > 0)
        exchange_round(model->job->ranks, -round->turn, outgoing, incoming);
    if (result || box_size(round->shadow) == 0)
        return result;
    struct array rays = holding(&model->passing, round->shadow);
    if (round->turn == 0)
        result = spread_borrow(model->rays, round->rays, round->shadow, ACCESS_READ, &rays);
    else
        result = passes_copy(model->device, rays, incoming, NULL);
    if (result)
        return result;
    return ray_projector.adjoint(model->projector.self, rays, round->voxels, DEPOSIT_ADD);
}

/* All rounds of each rank's block of that number. */
static status visit_ranks(const struct spread_model *model, round_function *run, int64_t block,
                          struct round round, status result) {
    const int rank = model->job->ranks->rank;
    const int size = model->job->ranks->size;
    const int64_t slices = block_slices(model);
    const int64_t views = group_views(model);
    for (round.turn = 0; round.turn < size; round.turn++) {
        const int ahead = (rank + round.turn) % size;
        const int behind = (rank + size - round.turn) % size;
        for (int64_t group = 0; group < most_parts(model->rays, views); group++) {
            round.shadow = shadow_on(model, part_of(model->voxels, rank, slices, block),
                                     part_of(model->rays, ahead, views, group));
            if (round.turn > 0)
                round.shaded = shadow_on(model, part_of(model->voxels, behind, slices, block),
                                         part_of(model->rays, rank, views, group));
            result = run(model, &round, result);
        }
    }
    return result;
}

/* Collective. */
static status conclude(const struct spread_model *model, status result) {
    const struct array nothing = array_dense(NULL, SAMPLE_FLOAT32, box_of_size(0, 0, 0));
    if (!result)
        result = passes_copy(model->device, nothing, nothing, NULL);
    if (!result && model->may_stop && stop_is_requested(model->job->observer))
        result = stop_now();
    return ranks_agree(model->job->ranks, result);
}

static status forward(void *self, struct field *voxels, struct field *rays) {
    const struct spread_model *model = self;
    const int64_t slices = block_slices(model);
    status result = space_fill(&model->rays->space, rays, 0);
    if (result)
        return result;
    for (int64_t block = 0; block < most_parts(model->voxels, slices); block++) {
        const struct box box = part_of(model->voxels, model->job->ranks->rank, slices, block);
        struct round round = {.rays = rays};
        if (!result && box_size(box) > 0)
            result = spread_borrow(model->voxels, voxels, box, ACCESS_READ, &round.voxels);
        result = visit_ranks(model, forward_round, block, round, result);
    }
    return conclude(model, result);
}

static status borrow_cleared(const struct spread_model *model, struct field *voxels, struct box box,
                             struct array *block) {
    const status result = spread_borrow(model->voxels, voxels, box, ACCESS_WRITE, block);
    if (result)
        return result;
    const struct fill_formula clear = {.target = block->data, .value = 0};
    const struct space_piece piece = {.box = box, .all_frames = box.frames};
    return model->device->backend->formulas->fill(model->device, &clear, piece,
                                                  &(struct totals){0});
}

static status adjoint(void *self, struct field *rays, struct field *voxels) {
    const struct spread_model *model = self;
    const int64_t slices = block_slices(model);
    status result = STATUS_OK;
    for (int64_t block = 0; block < most_parts(model->voxels, slices); block++) {
        const struct box box = part_of(model->voxels, model->job->ranks->rank, slices, block);
        struct round round = {.rays = rays};
        if (!result && box_size(box) > 0)
            result = borrow_cleared(model, voxels, box, &round.voxels);
        result = visit_ranks(model, adjoint_round, block, round, result);
        if (!result && box_size(box) > 0)
            result = spread_return(model->voxels, voxels, round.voxels);
    }
    return conclude(model, result);
}

static status set_gains(void *self, const float *gains) {
    struct spread_model *model = self;
    row_filter_destroy(model->filter);
    model->filter = NULL;
    return conclude(model, row_filter_create(model->device, model->setup.most_projections, gains,
                                             &model->filter));
}

static status apply_filter(void *self, struct field *rays) {
    const struct spread_model *model = self;
    const struct spread_space *space = model->rays;
    const int64_t groups = divide_up(range_length(space->own.frames), group_views(model));
    status result = STATUS_OK;
    for (int64_t group = 0; group < groups && !result; group++) {
        const struct box box = part_of(space, model->job->ranks->rank, group_views(model), group);
        struct array part;
        result = spread_borrow(space, rays, box, ACCESS_UPDATE, &part);
        if (!result)
            result = row_filter_apply(model->filter, part);
        if (!result)
            result = spread_return(space, rays, part);
    }
    return conclude(model, result);
}

static int64_t passing_bytes(const struct spread_model *model) {
    if (model->job->ranks->size == 1)
        return 0;
    return box_size(model->setup.most_projections) * (int64_t)sizeof(float);
}

static struct need need_of(const struct spread_model *model) {
    return (struct need){.host = 2 * passing_bytes(model),
                         .device = ray_projector.bytes(model->device, &model->setup) +
                                   row_filter_bytes(model->setup.most_projections) +
                                   passing_bytes(model)};
}

/* Halves the block or the group, whichever is larger. False if both have a single frame. */
static bool shrink(struct projector_setup *setup) {
    struct range *block = &setup->most_voxels.frames;
    struct range *group = &setup->most_projections.frames;
    const bool block_is_larger = box_size(setup->most_voxels) > box_size(setup->most_projections);
    struct range *frames = group->stop == 1 || (block_is_larger && block->stop > 1) ? block : group;
    if (frames->stop == 1)
        return false;
    frames->stop = divide_up(frames->stop, 2);
    return true;
}

static struct box longest_part(const struct spread_space *space) {
    struct box box = space->space.box;
    box.frames = (struct range){
        0, clamped(range_length(spread_share(space, 0)), 1, spread_most_frames(space))};
    return box;
}

/* Collective, but the ranks do not agree on the status. */
static status choose_sizes(struct spread_model *model) {
    struct projector_setup *setup = &model->setup;
    struct budget *budget = &model->job->budget;
    setup->most_voxels = longest_part(model->voxels);
    setup->most_projections = longest_part(model->rays);
    while (passing_bytes(model) > most_passing_bytes && group_views(model) > 1)
        setup->most_projections.frames.stop = divide_up(group_views(model), 2);
    while (!budget_fits(budget, need_of(model)) && shrink(setup))
        continue;
    int64_t lengths[] = {block_slices(model), group_views(model)};
    ranks_reduce(model->job->ranks, lengths, 2, SAMPLE_INT64, REDUCE_MIN);
    setup->most_voxels.frames.stop = lengths[0];
    setup->most_projections.frames.stop = lengths[1];
    model->taken = need_of(model);
    const status result = budget_check_smallest(budget, model->taken.device);
    budget_take(budget, model->taken);
    return result;
}

static status allocate(struct spread_model *model) {
    const struct box group = model->setup.most_projections;
    status result =
        projector_create(&ray_projector, model->device, &model->setup, &model->projector);
    if (result || passing_bytes(model) == 0)
        return result;
    result = float_store_create(model->device, HOME_DEVICE, NULL, group, &model->passing);
    if (!result)
        result = float_store_create(model->device, HOME_HOST, NULL, group, &model->outgoing);
    if (!result)
        result = float_store_create(model->device, HOME_HOST, NULL, group, &model->incoming);
    return result;
}

static status pose_problem(struct spread_model *model) {
    const struct projector_setup *setup = &model->setup;
    const int length = row_filter_length(setup->geometry.columns);
    model->balance = memory_zeroed(length / 2 + 1, sizeof(float));
    if (!model->balance)
        return fail_memory("the solver's filter");
    balance_gains(&setup->geometry, &setup->grid, length, model->balance);
    model->problem = (struct problem){.model = {.domain = &model->voxels->space,
                                                .range = &model->rays->space,
                                                .self = model,
                                                .forward = forward,
                                                .adjoint = adjoint},
                                      .filter = {.frequencies = length / 2 + 1,
                                                 .balance = model->balance,
                                                 .self = model,
                                                 .set_gains = set_gains,
                                                 .apply = apply_filter},
                                      .voxel_length = setup->grid.width *
                                                      geometry_length_factor(&setup->geometry),
                                      .frame_gain = setup->grid.width / setup->grid.thickness};
    return STATUS_OK;
}

status spread_model_create(const struct geometry *geometry, const struct voxel_grid *grid,
                           const struct spread_space *voxels, const struct spread_space *rays,
                           struct spread_model *model) {
    *model = (struct spread_model){.job = voxels->job,
                                   .device = voxels->device,
                                   .voxels = voxels,
                                   .rays = rays,
                                   .setup = {.geometry = *geometry, .grid = *grid}};
    status result = choose_sizes(model);
    if (!result)
        result = allocate(model);
    if (!result)
        result = pose_problem(model);
    return ranks_agree(model->job->ranks, result);
}

void spread_model_destroy(struct spread_model *model) {
    if (!model->job)
        return;
    projector_destroy(&model->projector);
    row_filter_destroy(model->filter);
    free(model->balance);
    float_store_destroy(model->device, &model->passing);
    float_store_destroy(model->device, &model->outgoing);
    float_store_destroy(model->device, &model->incoming);
    budget_give_back(&model->job->budget, model->taken);
    *model = (struct spread_model){0};
}
