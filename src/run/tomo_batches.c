/* A rank's slab as batches for the pipeline. */
#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "run/tomo_run.h"

#include <stdlib.h>

/* The smallest batch may exceed --memory by this much; it counts with the program's own overhead.
 */
static const int64_t memory_grace = 64 * MEBIBYTE;

static struct range batch_rows(const struct tomo_run *run, int64_t batch) {
    const int64_t first = run->slab.start + batch * run->batch_slices;
    return (struct range){first, smaller(first + run->batch_slices, run->slab.stop)};
}

static int64_t frame_bytes(const struct scan *scan, int role, int64_t slices) {
    return larger(1, slices * scan->columns * sample_bytes(scan->types[role]));
}

/* An input slot holds the projections, the flats and the darks, each [frame][slice][column]. */
static struct range role_in_slot(const struct scan *scan, int role, int64_t slices) {
    struct range place = {0, 0};
    for (int before = 0; before <= role; before++) {
        place.start = round_up(place.stop, 256);
        place.stop = place.start + scan->frames[before] * frame_bytes(scan, before, slices);
    }
    return place;
}

static int64_t count_slices(void *self, int64_t batch) {
    return range_length(batch_rows(self, batch));
}

static struct range input_piece(void *self, int64_t batch, int64_t from) {
    const struct tomo_run *run = self;
    const struct scan *scan = &run->file.scan;
    for (int role = 0; role < ROLE_COUNT; role++) {
        const int64_t frame = frame_bytes(scan, role, count_slices(self, batch));
        struct range piece = role_in_slot(scan, role, count_slices(self, batch));
        piece.start = larger(piece.start, from);
        piece.stop =
            smaller(piece.stop, piece.start + run->pipeline.transfer_bytes / frame * frame);
        if (range_length(piece) > 0)
            return piece;
    }
    return (struct range){0, 0};
}

static status read_piece(void *self, int reader, int64_t batch, struct range piece, void *data) {
    const struct tomo_run *run = self;
    const struct scan *scan = &run->file.scan;
    const int64_t slices = count_slices(self, batch);
    int role = 0;
    while (role + 1 < ROLE_COUNT && piece.start >= role_in_slot(scan, role, slices).stop)
        role++;
    const int64_t first = role_in_slot(scan, role, slices).start;
    const int64_t frame = frame_bytes(scan, role, slices);
    return supply_read(&run->supplies[role],
                       (struct range){(piece.start - first) / frame, (piece.stop - first) / frame},
                       batch_rows(run, batch), &run->readers[reader], data);
}

static double tallied_seconds(const struct tomo_tally *tally) {
    double seconds = 0;
    for (int step = 0; step < TOMO_STEPS; step++)
        seconds += tally->seconds[step];
    return seconds;
}

static status compute(void *self, int64_t batch, const void *input, void *output, double *seconds) {
    struct tomo_run *run = self;
    double centers[TOMO_MOST_SLICES];
    struct tomo_batch work = {
        .slices = (int)count_slices(self, batch), .centers = centers, .output = output};
    for (int slice = 0; slice < work.slices; slice++)
        centers[slice] = run->volume.center - (double)run->file.columns.start;
    for (int role = 0; role < ROLE_COUNT; role++)
        work.frames[role] =
            (const char *)input + role_in_slot(&run->file.scan, role, work.slices).start;
    const double before = tallied_seconds(&run->tally);
    const status result = run->backend->execute(run->plan, &work, &run->tally);
    *seconds = tallied_seconds(&run->tally) - before;
    return result;
}

/* The batch's first byte in the volume. */
static int64_t batch_origin(const struct tomo_run *run, int64_t batch) {
    return (batch_rows(run, batch).start - run->file.rows.start) * volume_slice_bytes(&run->volume);
}

static struct range output_piece(void *self, int64_t batch, int64_t from) {
    const struct tomo_run *run = self;
    const int64_t origin = batch_origin(run, batch);
    const int64_t bytes = count_slices(self, batch) * volume_slice_bytes(&run->volume);
    if (from >= bytes)
        return (struct range){0, 0};
    const int64_t end =
        volume_output_piece_end(&run->output, origin + from, run->pipeline.transfer_bytes);
    return (struct range){from, smaller(bytes, end - origin)};
}

static status write_piece(void *self, int64_t batch, struct range piece, const void *data) {
    struct tomo_run *run = self;
    const int64_t at = batch_origin(run, batch) + piece.start;
    if (run->preview.values && range_length(piece) > 0)
        preview_collect(&run->preview, at, data, range_length(piece));
    return volume_output_write(&run->output, at, data, range_length(piece));
}

static void size_slots(struct tomo_run *run, int slices) {
    struct pipeline_job *job = &run->pipeline;
    run->batch_slices = slices;
    job->batches = divide_up(range_length(run->slab), slices);
    job->input_bytes = role_in_slot(&run->file.scan, ROLE_COUNT - 1, slices).stop;
    job->output_bytes = slices * volume_slice_bytes(&run->volume);
}

static int64_t device_bytes(const struct tomo_run *run) {
    const struct pipeline_job *job = &run->pipeline;
    return run->backend->workspace_bytes(run->job->context->device, &run->geometry,
                                         run->batch_slices) +
           smaller(job->batches, PIPELINE_INPUT_SLOTS) * job->input_bytes +
           smaller(job->batches, job->output_slots) * job->output_bytes;
}

/* Takes the largest batch that fits. Slices travel in pairs, so it is even unless it is the only
 * one. */
static status choose_batch(struct tomo_run *run) {
    const struct device *device = run->job->context->device;
    const int64_t budget = job_device_budget(run->job);
    run->pipeline.output_slots = device->is_gpu ? PIPELINE_MOST_OUTPUT_SLOTS : 2;
    size_slots(run, (int)smaller(run->backend->best_slices, range_length(run->slab)));
    if (device_bytes(run) > budget)
        run->pipeline.output_slots = 2;
    while (device_bytes(run) > budget && run->batch_slices > 2)
        size_slots(run, (run->batch_slices - 1) / 2 * 2);
    if (device_bytes(run) <= budget + (device->is_gpu ? 0 : memory_grace))
        return STATUS_OK;
    return job_refuse_size(run->job, "the smallest batch", device_bytes(run));
}

status tomo_plan_batches(struct tomo_run *run) {
    run->pipeline = (struct pipeline_job){.self = run,
                                          .lockstep = run->is_collective,
                                          .noun = "slices",
                                          .total = run->volume.slices,
                                          .input_piece = input_piece,
                                          .output_piece = output_piece,
                                          .items = count_slices,
                                          .read = read_piece,
                                          .compute = compute,
                                          .write = write_piece};
    if (range_length(run->slab) == 0)
        return STATUS_OK;
    struct device *device = run->job->context->device;
    run->backend = device->is_gpu ? gpu_tomo_backend() : cpu_tomo_backend();
    const status result = choose_batch(run);
    if (result)
        return result;
    int64_t largest_frame = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        largest_frame =
            larger(largest_frame, frame_bytes(&run->file.scan, role, run->batch_slices));
    pipeline_choose_movers(&run->pipeline, device, run->job->memory,
                           larger(largest_frame, run->output.stripe));
    run->readers = memory_zeroed(run->pipeline.readers, sizeof *run->readers);
    if (!run->readers)
        return fail_memory("the readers");
    return run->backend->plan(device, &run->geometry, run->batch_slices, &run->plan);
}

void tomo_free_batches(struct tomo_run *run) {
    for (int i = 0; i < run->pipeline.readers && run->readers; i++)
        reader_free(&run->readers[i]);
    free(run->readers);
    if (run->backend)
        run->backend->destroy(run->plan);
}
