#include "run/engine/read_back.h"

#include "core/checksum.h"
#include "io/frames/workers.h"
#include "run/engine/levels/noise_steps.h"

static const int64_t round_bytes = 1024 * MEBIBYTE;

struct reading {
    const struct job *job;
    const struct volume_output *output;
    struct slice_groups groups;
    int64_t buffer_bytes; /* for each thread */
    struct preview *preview;
    unsigned char *done;
    int64_t *clipped;
};

static int64_t clipped_in(const struct volume_output *output, struct array voxels) {
    return output->request.compression == COMPRESS_NOISE ? noise_steps_clipped(voxels) : 0;
}

static bool is_whole(const struct volume_output *output, struct array slices) {
    for (int64_t slice = slices.box.frames.start; slice < slices.box.frames.stop; slice++) {
        void *data = array_at(slices, slice, 0, 0);
        const uint64_t expected = output->checksums[slice];
        if (expected == 0 || volume_output_read(output, slice, data))
            return false;
        if (checksum_of(data, box_frame_size(slices.box), sample_bytes(slices.type)) != expected)
            return false;
    }
    return true;
}

static void read_slices(const struct reading *reading, struct range numbers, void *buffer,
                        unsigned char *done) {
    const struct array slices = piece_slices(&reading->output->volume, numbers, buffer);
    *done = is_whole(reading->output, slices);
    if (*done && reading->preview->values)
        preview_collect(reading->preview, slices);
    if (*done)
        __atomic_fetch_add(reading->clipped, clipped_in(reading->output, slices), __ATOMIC_RELAXED);
}

/* A slab is too large for a thread to hold, so it is read a row of chunks at a time. */
static bool slab_is_whole(const struct volume_output *output, const struct volume_level *level,
                          int64_t slab, void *buffer, struct preview *preview, int64_t *clipped) {
    const struct range slices = level_slab(level, slab);
    const uint64_t *expected = output->checksums + slices.start;
    uint64_t sums[CHUNK_EDGE] = {0};
    if (expected[range_length(slices) - 1] == 0)
        return false;
    for (int64_t row = 0; row < level->down; row++) {
        const struct array voxels =
            array_dense(buffer, level->volume.type, level_chunk_row(level, slab, row));
        if (output->form->pyramid->read(&output->store, level, voxels, 1))
            return false;
        for (int64_t slice = slices.start; slice < slices.stop; slice++)
            sums[slice - slices.start] += checksum_of_rows(voxels, slice);
        if (preview->values)
            preview_collect(preview, voxels);
        *clipped += clipped_in(output, voxels);
    }
    return memcmp(sums, expected, (size_t)range_length(slices) * sizeof *sums) == 0;
}

/* The preview gets nothing of them until they are known to be whole. */
static status read_slabs(const struct reading *reading, struct range slices, void *buffer,
                         unsigned char *done) {
    const struct volume_level level = level_of(&reading->output->volume, 0);
    struct preview seen = {0};
    const status result =
        reading->preview->values ? preview_create(&level.volume, &seen) : STATUS_OK;
    const int64_t last = level_slab_with(&level, slices.stop - 1);
    int64_t clipped = 0;
    *done = !result;
    for (int64_t slab = level_slab_with(&level, slices.start); slab <= last && *done; slab++)
        *done = slab_is_whole(reading->output, &level, slab, buffer, &seen, &clipped);
    if (*done)
        __atomic_fetch_add(reading->clipped, clipped, __ATOMIC_RELAXED);
    if (*done && seen.values)
        preview_merge(reading->preview, &seen);
    preview_destroy(&seen);
    return result;
}

static int64_t buffer_bytes(const struct volume_output *output, struct slice_groups groups) {
    const struct volume_level level = level_of(&output->volume, 0);
    return output->form->pyramid ? level_chunk_row_bytes(&level)
                                 : groups.length * volume_slice_bytes(&output->volume);
}

/* The ranks take turns, since what is done lies in a few runs. */
static status read_group(const void *self, int64_t turn, struct buffers *own) {
    const struct reading *reading = self;
    const struct job *job = reading->job;
    if (stop_is_requested(job->observer))
        return stop_now();
    const status result = scratch_reserve(&own->data, reading->buffer_bytes);
    if (result)
        return result;
    const int64_t group = job->ranks->rank + turn * job->ranks->size;
    const struct range slices = slice_groups_at(reading->groups, group);
    if (reading->output->form->pyramid)
        return read_slabs(reading, slices, own->data.data, &reading->done[group]);
    read_slices(reading, slices, own->data.data, &reading->done[group]);
    return STATUS_OK;
}

/* Collective. The ranks agree after each round, as one that has failed waits only so long. */
static status read_in_rounds(const struct reading *reading, int64_t turns, int64_t threads) {
    const int64_t group_bytes =
        reading->groups.length * volume_slice_bytes(&reading->output->volume);
    const int64_t step = round_up(divide_up(round_bytes, group_bytes), threads);
    struct range round = {0, 0};
    status result = STATUS_OK;
    for (int64_t ranks_at_work = 1; ranks_at_work > 0 && !result;) {
        round = (struct range){round.stop, smaller(round.stop + step, turns)};
        const status own = workers_run(round, threads, read_group, reading);
        ranks_at_work = round.stop < turns;
        result = ranks_agree_and_sum(reading->job->ranks, own, &ranks_at_work, 1);
    }
    return result;
}

status read_back_groups(struct job *job, struct volume_output *output, struct slice_groups groups,
                        struct preview *preview, unsigned char *done, int64_t *clipped) {
    assert(output->store.is_resumed);
    const struct ranks *ranks = job->ranks;
    const struct reading reading = {.job = job,
                                    .output = output,
                                    .groups = groups,
                                    .buffer_bytes = buffer_bytes(output, groups),
                                    .preview = preview,
                                    .done = done,
                                    .clipped = clipped};
    const int64_t count = slice_groups_count(groups);
    const int64_t turns = divide_up(larger(0, count - ranks->rank), ranks->size);
    const int64_t threads =
        clamped(budget_host_left(&job->budget) / reading.buffer_bytes, 1, job->threads);
    const struct need buffers = {.host = threads * reading.buffer_bytes};
    budget_take(&job->budget, buffers);
    const status result = read_in_rounds(&reading, turns, threads);
    budget_give_back(&job->budget, buffers);
    if (result)
        return result;
    for (int64_t group = 0; group < count; group++) {
        const struct range slices = slice_groups_at(groups, group);
        if (!done[group])
            memset(output->checksums + slices.start, 0,
                   (size_t)range_length(slices) * sizeof(uint64_t));
    }
    ranks_reduce(ranks, done, (int)count, SAMPLE_UINT8, REDUCE_MAX);
    return STATUS_OK;
}
