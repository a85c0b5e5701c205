#include "tomo/method/trial_method.h"

#include "core/memory.h"
#include "tomo/method/straight_method.h"

#include <stdlib.h>

/* Summing trials take the frames in smaller groups, as each has room of its own for a group. With
 * fewer than these, a device would mostly wait. */
enum { LEAST_GROUP = 8 };

struct trial {
    struct method_setup setup;
    struct box needs;
    struct method method; /* zeroed unless it is at work */
};

struct sweep {
    const struct method_kind *kind;
    struct box slice;
    struct box needs;       /* of all trials */
    struct method ends[2];  /* the first trial and the last, to ask about memory */
    struct range under_way; /* the summing trials that have begun */

    struct device *device; /* NULL until it is planned */
    struct method_sizes sizes;
    void *copy; /* of frames, for one trial */
    int64_t copy_bytes;

    int64_t count;
    struct trial trials[];
};

static struct box needs(const void *self, struct box voxels) {
    const struct sweep *sweep = self;
    (void)voxels;
    return sweep->needs;
}

static int best_slices(const void *self, const struct device *device) {
    const struct sweep *sweep = self;
    return sweep->ends[0].kind->best_slices(sweep->ends[0].self, device);
}

static struct method_sizes sizes_of_trial(const struct sweep *sweep, const struct trial *trial,
                                          struct method_sizes sizes) {
    struct band_sizes band = sizes.band;
    band.rows = larger(1, range_length(trial->needs.rows));
    if (method_sums(sweep->kind))
        band.group =
            smaller(band.group, round_up(larger(LEAST_GROUP, band.group / sizes.band_slices), 2));
    return (struct method_sizes){.band = band, .band_slices = 1, .batch_slices = 1};
}

static int64_t bytes_of_copy(const struct sweep *sweep, struct method_sizes sizes) {
    const struct band_sizes band = sizes_of_trial(sweep, sweep->trials, sizes).band;
    const int64_t frames = method_sums(sweep->kind) ? band.group : band.frames;
    return frames * larger(1, box_frame_size(sweep->needs)) * (int64_t)sizeof(float);
}

static struct method_bytes bytes(const void *self, const struct device *device,
                                 struct method_sizes sizes) {
    const struct sweep *sweep = self;
    int64_t most = 0;
    for (int end = 0; end < 2; end++) {
        const struct method method = sweep->ends[end];
        const struct trial *trial = &sweep->trials[end * (sweep->count - 1)];
        const struct method_bytes own =
            method.kind->bytes(method.self, device, sizes_of_trial(sweep, trial, sizes));
        most = larger(most, own.band + own.batch);
    }
    const int64_t at_once = method_sums(sweep->kind) ? sizes.band_slices : 1;
    return (struct method_bytes){.band = at_once * most + bytes_of_copy(sweep, sizes)};
}

static status plan(void *self, struct device *device, struct method_sizes sizes) {
    struct sweep *sweep = self;
    assert(!sweep->device);
    sweep->device = device;
    sweep->sizes = sizes;
    sweep->copy_bytes = bytes_of_copy(sweep, sizes);
    return device_allocate(device, sweep->copy_bytes, &sweep->copy);
}

static struct range trials_of(const struct sweep *sweep, struct box voxels) {
    const int64_t first = voxels.frames.start - sweep->slice.frames.start;
    assert(first >= 0 && first + range_length(voxels.frames) <= sweep->count);
    return (struct range){first, first + range_length(voxels.frames)};
}

static status start_trial(const struct sweep *sweep, struct trial *trial) {
    const status result = straight_method_create(sweep->kind, &trial->setup, &trial->method);
    if (result)
        return result;
    return trial->method.kind->plan(trial->method.self, sweep->device,
                                    sizes_of_trial(sweep, trial, sweep->sizes));
}

/* A dense copy of those frames' part in what a trial needs. */
static struct array copy_for(const struct sweep *sweep, const struct trial *trial,
                             struct array frames) {
    const struct box box = box_overlap(trial->needs, frames.box);
    const struct array copy = array_dense(sweep->copy, SAMPLE_FLOAT32, box);
    assert(array_bytes(copy) <= sweep->copy_bytes);
    if (box_size(box) > 0)
        device_copy(sweep->device, copy, array_part(frames, box));
    return copy;
}

static void end_summing(struct sweep *sweep) {
    for (int64_t i = sweep->under_way.start; i < sweep->under_way.stop; i++)
        method_destroy(&sweep->trials[i].method);
}

static status begin(void *self, struct box voxels) {
    struct sweep *sweep = self;
    end_summing(sweep);
    sweep->under_way = trials_of(sweep, voxels);
    status result = STATUS_OK;
    for (int64_t i = sweep->under_way.start; i < sweep->under_way.stop && !result; i++) {
        struct trial *trial = &sweep->trials[i];
        result = start_trial(sweep, trial);
        if (!result)
            result = trial->method.kind->begin(trial->method.self, sweep->slice);
    }
    return result;
}

/* A method's `take` or its `weigh`. */
typedef status frame_taker(void *self, struct array frames, struct tomo_tally *tally);

static status feed_trial(const struct sweep *sweep, const struct trial *trial, frame_taker *taker,
                         struct array projections, struct tomo_tally *tally) {
    const int64_t group = sizes_of_trial(sweep, trial, sweep->sizes).band.group;
    const struct range frames = projections.box.frames;
    status result = STATUS_OK;
    for (int number = 0; number < divide_up(range_length(frames), group) && !result; number++) {
        const struct array copy =
            copy_for(sweep, trial, array_frames(projections, range_group(frames, group, number)));
        if (box_size(copy.box) > 0)
            result = taker(trial->method.self, copy, tally);
    }
    return result;
}

static status take(void *self, struct array projections, struct tomo_tally *tally) {
    const struct sweep *sweep = self;
    status result = STATUS_OK;
    for (int64_t i = sweep->under_way.start; i < sweep->under_way.stop && !result; i++) {
        const struct trial *trial = &sweep->trials[i];
        result = feed_trial(sweep, trial, trial->method.kind->take, projections, tally);
    }
    return result;
}

static status weigh(void *self, struct array weights, struct tomo_tally *tally) {
    const struct sweep *sweep = self;
    status result = STATUS_OK;
    for (int64_t i = sweep->under_way.start; i < sweep->under_way.stop && !result; i++) {
        const struct trial *trial = &sweep->trials[i];
        result = feed_trial(sweep, trial, trial->method.kind->weigh, weights, tally);
    }
    return result;
}

/* What a trial is asked for. Its slice is the one of that number in the sweep's batch. */
static struct method_batch batch_of_trial(const struct sweep *sweep, int64_t index,
                                          const struct method_batch *all) {
    const int64_t slice = sweep->slice.frames.start;
    void *voxels = array_at(all->voxels, slice + index, 0, 0);
    return (struct method_batch){
        .frames_are_new = true,
        .band = sweep->slice,
        .voxels = array_dense(voxels, all->voxels.type, sweep->slice),
        .places = {{.row = slice, .axis = sweep->trials[index].setup.axis}}};
}

static status make_from_sums(void *self, const struct method_batch *all, struct tomo_tally *tally) {
    const struct sweep *sweep = self;
    const struct range some = trials_of(sweep, all->voxels.box);
    status result = STATUS_OK;
    for (int64_t i = some.start; i < some.stop && !result; i++) {
        const struct method method = sweep->trials[i].method;
        const struct method_batch batch = batch_of_trial(sweep, i, all);
        result = method.kind->make(method.self, &batch, tally);
    }
    return result;
}

static status make_in_turns(void *self, const struct method_batch *all, struct tomo_tally *tally) {
    struct sweep *sweep = self;
    const struct range some = trials_of(sweep, all->voxels.box);
    status result = STATUS_OK;
    for (int64_t i = some.start; i < some.stop && !result; i++) {
        struct trial *trial = &sweep->trials[i];
        struct method_batch batch = batch_of_trial(sweep, i, all);
        batch.frames[ROLE_PROJECTION] = copy_for(sweep, trial, all->frames[ROLE_PROJECTION]);
        result = start_trial(sweep, trial);
        if (!result)
            result = trial->method.kind->make(trial->method.self, &batch, tally);
        method_destroy(&trial->method);
    }
    return result;
}

static void destroy(void *self) {
    struct sweep *sweep = self;
    end_summing(sweep);
    method_destroy(&sweep->ends[0]);
    method_destroy(&sweep->ends[1]);
    device_release(sweep->device, sweep->copy, sweep->copy_bytes);
    free(sweep);
}

static const struct method_kind holding_kind = {.needs = needs,
                                                .best_slices = best_slices,
                                                .bytes = bytes,
                                                .plan = plan,
                                                .make = make_in_turns,
                                                .destroy = destroy};

static const struct method_kind summing_kind = {.needs = needs,
                                                .best_slices = best_slices,
                                                .bytes = bytes,
                                                .plan = plan,
                                                .begin = begin,
                                                .take = take,
                                                .weigh = weigh,
                                                .make = make_from_sums,
                                                .destroy = destroy};

static status add_trial(struct sweep *sweep, const struct method_setup *setup) {
    struct trial *trial = &sweep->trials[sweep->count++];
    trial->setup = *setup;
    const status result = straight_method_create(sweep->kind, setup, &trial->method);
    if (!result)
        trial->needs = trial->method.kind->needs(trial->method.self, sweep->slice);
    method_destroy(&trial->method);
    sweep->needs.frames = range_hull(sweep->needs.frames, trial->needs.frames);
    sweep->needs.rows = range_hull(sweep->needs.rows, trial->needs.rows);
    trial->needs.columns = sweep->needs.columns = (struct range){0, setup->geometry.columns};
    return result;
}

status trial_method_create(const struct trials *trials, struct method *method) {
    assert(trials->count > 0);
    const struct method_kind *kind = trials->kind;
    struct sweep *sweep = calloc(1, sizeof *sweep + (size_t)trials->count * sizeof *sweep->trials);
    *method =
        (struct method){.kind = method_sums(kind) ? &summing_kind : &holding_kind, .self = sweep};
    if (!sweep)
        return fail_memory("the sweep");
    sweep->kind = kind;
    sweep->slice = voxel_grid_box(&trials->setups->grid);
    sweep->slice.frames = (struct range){trials->slice, trials->slice + 1};
    status result = STATUS_OK;
    for (int end = 0; end < 2 && !result; end++) {
        const struct method_setup *setup = &trials->setups[end * (trials->count - 1)];
        result = straight_method_check(kind, setup);
        if (!result)
            result = straight_method_create(kind, setup, &sweep->ends[end]);
    }
    for (int64_t i = 0; i < trials->count && !result; i++)
        result = add_trial(sweep, &trials->setups[i]);
    return result;
}
