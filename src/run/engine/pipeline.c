#include "run/engine/pipeline.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/observer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* How often the ranks compare progress and failures. */
static const long tick_nanoseconds = 50000000;

/* The pieces of one side, input or output, handed out in order. */
struct queue {
    struct range (*piece_at)(void *self, int64_t batch, int64_t from);
    int64_t count;                              /* of its batches */
    int64_t opened_to;                          /* those before this may be worked on */
    int64_t batch, from;                        /* the next piece */
    int64_t finished;                           /* batches whose pieces are all done */
    int unfinished[PIPELINE_MOST_OUTPUT_SLOTS]; /* pieces being worked on, for each slot */
    void *slots[PIPELINE_MOST_OUTPUT_SLOTS];
    int slot_count;
    pthread_cond_t opened;
};

/* One transfer of the output, on the host. */
struct part {
    int64_t batch;
    struct range bytes;
    void *data;
};

struct pipeline {
    const struct pipeline_job *job;
    struct device *device;
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t advanced;
    struct queue input, output;
    int64_t consumed, computed, items_done;
    const struct part *offered; /* in lockstep, what a writer has for the next round; or NULL */
    bool stopping;
    struct failure failure;
    struct stopwatch busy[STAGE_COUNT];
};

struct worker {
    struct pipeline *pipeline;
    int channel;
    pthread_t thread;
};

struct task {
    int64_t batch;
    struct range piece;
    char *slot;
};

static void stop_workers(struct pipeline *pipeline, status reason) {
    failure_record(&pipeline->failure, reason);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->stopping = true;
    pthread_cond_broadcast(&pipeline->input.opened);
    pthread_cond_broadcast(&pipeline->output.opened);
    pthread_cond_broadcast(&pipeline->advanced);
    pthread_mutex_unlock(&pipeline->lock);
}

static void time_stage(struct pipeline *pipeline, enum stage stage,
                       void (*event)(struct stopwatch *)) {
    pthread_mutex_lock(&pipeline->lock);
    event(&pipeline->busy[stage]);
    pthread_mutex_unlock(&pipeline->lock);
}

static void add_time(struct pipeline *pipeline, enum stage stage, double seconds) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->busy[stage].seconds += seconds;
    pthread_mutex_unlock(&pipeline->lock);
}

/* True if the queue has more pieces, but none yet. The caller holds the lock. */
static bool must_wait(const struct pipeline *pipeline, const struct queue *queue) {
    return !pipeline->stopping && queue->batch < queue->count && queue->batch >= queue->opened_to;
}

/* Waits for the queue's next piece. False when there will be no more. */
static bool next_task(struct pipeline *pipeline, struct queue *queue, struct task *task) {
    const struct pipeline_job *job = pipeline->job;
    pthread_mutex_lock(&pipeline->lock);
    while (must_wait(pipeline, queue))
        pthread_cond_wait(&queue->opened, &pipeline->lock);
    const bool taken = !pipeline->stopping && queue->batch < queue->count;
    if (taken) {
        const int64_t slot = queue->batch % queue->slot_count;
        *task = (struct task){.batch = queue->batch,
                              .piece = queue->piece_at(job->self, queue->batch, queue->from),
                              .slot = queue->slots[slot]};
        queue->unfinished[slot]++;
        queue->from = task->piece.stop;
        if (range_length(queue->piece_at(job->self, queue->batch, queue->from)) == 0) {
            queue->batch++;
            queue->from = 0;
        }
    }
    pthread_mutex_unlock(&pipeline->lock);
    return taken;
}

static void finish_task(struct pipeline *pipeline, struct queue *queue, const struct task *task,
                        status result) {
    if (result) {
        stop_workers(pipeline, result);
        return;
    }
    pthread_mutex_lock(&pipeline->lock);
    queue->unfinished[task->batch % queue->slot_count]--;
    while (queue->finished < queue->batch &&
           queue->unfinished[queue->finished % queue->slot_count] == 0) {
        if (queue == &pipeline->output)
            pipeline->items_done += pipeline->job->items(pipeline->job->self, queue->finished);
        queue->finished++;
        pthread_cond_broadcast(&pipeline->advanced);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

static status read_piece(struct pipeline *pipeline, int channel, const struct task *task) {
    struct device *device = pipeline->device;
    const struct channels *channels = &device->backend->channels;
    char *place = task->slot + task->piece.start;
    time_stage(pipeline, STAGE_READ, stopwatch_enter);
    status result = pipeline->job->read(pipeline->job->self, channel, task->batch, task->piece,
                                        channels->upload_buffer(device, channel, place));
    time_stage(pipeline, STAGE_READ, stopwatch_leave);
    double seconds = 0;
    if (!result && range_length(task->piece) > 0)
        result = channels->upload(device, channel, place, range_length(task->piece), &seconds);
    add_time(pipeline, STAGE_UPLOAD, seconds);
    return result;
}

/* Takes the next transfer off the task's piece, and brings it to the host. */
static status download_part(struct pipeline *pipeline, int channel, struct task *task,
                            struct part *part) {
    struct device *device = pipeline->device;
    const int64_t start = task->piece.start;
    const int64_t bytes = smaller(range_length(task->piece), pipeline->job->transfer_bytes);
    *part = (struct part){.batch = task->batch, .bytes = {start, start + bytes}};
    task->piece.start += bytes;
    double seconds = 0;
    const status result = device->backend->channels.download(device, channel, task->slot + start,
                                                             bytes, &part->data, &seconds);
    add_time(pipeline, STAGE_DOWNLOAD, seconds);
    return result;
}

static status write_part(struct pipeline *pipeline, const struct part *part) {
    const struct pipeline_job *job = pipeline->job;
    time_stage(pipeline, STAGE_WRITE, stopwatch_enter);
    const status result = job->write(job->self, part->batch, part->bytes, part->data);
    time_stage(pipeline, STAGE_WRITE, stopwatch_leave);
    return result;
}

/* In lockstep, a writer waits until the main thread has written its part. */
static status offer_part(struct pipeline *pipeline, const struct part *part) {
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping && pipeline->offered)
        pthread_cond_wait(&pipeline->advanced, &pipeline->lock);
    if (!pipeline->stopping)
        pipeline->offered = part;
    pthread_cond_broadcast(&pipeline->advanced);
    while (!pipeline->stopping && pipeline->offered == part)
        pthread_cond_wait(&pipeline->advanced, &pipeline->lock);
    const status result = pipeline->stopping ? STATUS_STOPPED : STATUS_OK;
    pthread_mutex_unlock(&pipeline->lock);
    return result;
}

static void *run_reader(void *argument) {
    const struct worker *worker = argument;
    struct pipeline *pipeline = worker->pipeline;
    struct task task;
    while (next_task(pipeline, &pipeline->input, &task))
        finish_task(pipeline, &pipeline->input, &task,
                    read_piece(pipeline, worker->channel, &task));
    return NULL;
}

static void *run_writer(void *argument) {
    const struct worker *worker = argument;
    struct pipeline *pipeline = worker->pipeline;
    status (*deliver)(struct pipeline *, const struct part *) =
        pipeline->job->lockstep ? offer_part : write_part;
    struct task task;
    while (next_task(pipeline, &pipeline->output, &task)) {
        status result = STATUS_OK;
        while (range_length(task.piece) > 0 && !result) {
            struct part part;
            result = download_part(pipeline, worker->channel, &task, &part);
            if (!result)
                result = deliver(pipeline, &part);
        }
        finish_task(pipeline, &pipeline->output, &task, result);
    }
    return NULL;
}

/* Absorbs the next load, or computes the next batch. The caller holds the lock. */
static void compute_next(struct pipeline *pipeline, bool absorbs, bool consumes) {
    const struct pipeline_job *job = pipeline->job;
    struct queue *input = &pipeline->input;
    struct queue *output = &pipeline->output;
    const int64_t load = pipeline->consumed;
    const int64_t batch = pipeline->computed;
    const void *from = consumes ? input->slots[load % input->slot_count] : NULL;
    void *to = output->slot_count > 0 ? output->slots[batch % output->slot_count] : NULL;
    double seconds = 0;
    pthread_mutex_unlock(&pipeline->lock);
    const status result = absorbs ? job->absorb(job->self, load, from, &seconds)
                                  : job->compute(job->self, batch, from, to, &seconds);
    if (result)
        stop_workers(pipeline, result);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->busy[STAGE_COMPUTE].seconds += seconds;
    pipeline->consumed += consumes;
    pipeline->computed += !absorbs;
    if (!to && !absorbs && !result) {
        pipeline->items_done += job->items(job->self, output->finished++);
        pthread_cond_broadcast(&pipeline->advanced);
    }
    /* Input may run ahead of the computation by its slots; output follows it. */
    input->opened_to = pipeline->consumed + input->slot_count;
    pthread_cond_broadcast(&input->opened);
    if (job->place) {
        pthread_cond_broadcast(&pipeline->advanced);
    } else {
        output->opened_to = pipeline->computed;
        pthread_cond_broadcast(&output->opened);
    }
}

static void *run_computation(void *argument) {
    struct pipeline *pipeline = ((const struct worker *)argument)->pipeline;
    const struct pipeline_job *job = pipeline->job;
    const struct queue *output = &pipeline->output;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping && pipeline->computed < job->batches) {
        const int64_t batch = pipeline->computed;
        const bool absorbs =
            job->loads > 0 && pipeline->consumed < job->loads_before(job->self, batch);
        const bool consumes = absorbs || job->loads == 0;
        const bool fills = !absorbs && output->slot_count > 0;
        const bool lacks_input = consumes && pipeline->consumed >= pipeline->input.finished;
        const bool lacks_slot = fills && batch >= output->finished + output->slot_count;
        if (lacks_input || lacks_slot)
            pthread_cond_wait(&pipeline->advanced, &pipeline->lock);
        else
            compute_next(pipeline, absorbs, consumes);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

static struct timespec next_tick(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + tick_nanoseconds) / 1000000000;
    until.tv_nsec = (until.tv_nsec + tick_nanoseconds) % 1000000000;
    return until;
}

/* What holds for all ranks together. */
struct agreement {
    bool all_done;  /* none has work left */
    bool any_offer; /* some have a part for a round of writing */
};

/* Collective. Shares failures and progress. */
static status agree_on_progress(struct pipeline *pipeline, const struct ranks *ranks,
                                struct progress *progress, bool has_offer,
                                struct agreement *agreement) {
    pthread_mutex_lock(&pipeline->lock);
    enum { ITEMS_DONE, RANKS_AT_WORK, OFFERS, STOP_REQUESTS, COUNTS };
    int64_t counts[COUNTS] = {[ITEMS_DONE] = pipeline->items_done,
                              [RANKS_AT_WORK] = pipeline->output.finished < pipeline->job->batches,
                              [OFFERS] = has_offer,
                              [STOP_REQUESTS] = stop_is_requested(pipeline->job->observer)};
    pthread_mutex_unlock(&pipeline->lock);
    const status result =
        ranks_agree_and_sum(ranks, failure_adopt(&pipeline->failure), counts, COUNTS);
    if (result)
        return result;
    if (pipeline->job->tell)
        pipeline->job->tell(pipeline->job->self);
    progress_show(progress, counts[ITEMS_DONE]);
    agreement->all_done = counts[RANKS_AT_WORK] == 0;
    agreement->any_offer = counts[OFFERS] > 0;
    return !agreement->all_done && counts[STOP_REQUESTS] > 0 ? stop_now() : STATUS_OK;
}

/* The caller holds the lock. */
static bool awaits_place(const struct pipeline *pipeline) {
    return !pipeline->stopping && pipeline->output.opened_to < pipeline->computed;
}

/* Collective. Places the batches that are computed by now, and lets the writers have them. */
static void place_batches(struct pipeline *pipeline, const struct ranks *ranks) {
    const struct pipeline_job *job = pipeline->job;
    struct queue *output = &pipeline->output;
    pthread_mutex_lock(&pipeline->lock);
    const int64_t waiting = awaits_place(pipeline) ? pipeline->computed - output->opened_to : 0;
    pthread_mutex_unlock(&pipeline->lock);
    int64_t rounds = waiting;
    ranks_reduce(ranks, &rounds, 1, SAMPLE_INT64, REDUCE_MAX);
    for (int64_t round = 0; round < rounds; round++) {
        job->place(job->self, round < waiting ? output->opened_to : PIPELINE_NO_BATCH);
        pthread_mutex_lock(&pipeline->lock);
        output->opened_to += round < waiting;
        pthread_cond_broadcast(&output->opened);
        pthread_mutex_unlock(&pipeline->lock);
    }
}

/* Waits for at most one tick, or until there is something to do. Gives the part on offer, or an
 * empty one. */
static struct part wait_for_news(struct pipeline *pipeline) {
    const struct timespec until = next_tick();
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping && !pipeline->offered && !awaits_place(pipeline) &&
           pipeline->output.finished < pipeline->job->batches &&
           pthread_cond_timedwait(&pipeline->advanced, &pipeline->lock, &until) == 0) {
    }
    const bool has_offer = pipeline->offered && !pipeline->stopping;
    const struct part part = has_offer ? *pipeline->offered : (struct part){0};
    pthread_mutex_unlock(&pipeline->lock);
    return part;
}

/* Collective. A failure reaches the other ranks when they next agree. */
static void write_round(struct pipeline *pipeline, const struct part *part) {
    const status result = write_part(pipeline, part);
    if (result) {
        stop_workers(pipeline, result);
    } else if (range_length(part->bytes) > 0) {
        pthread_mutex_lock(&pipeline->lock);
        pipeline->offered = NULL;
        pthread_cond_broadcast(&pipeline->advanced);
        pthread_mutex_unlock(&pipeline->lock);
    }
}

/* Collective. The main thread's work. In lockstep, it writes while the writers fetch the next
 * parts. The ranks agree before each round that none has failed, and one that still computes joins
 * with nothing, so that it does not hold up the others. */
static status attend_workers(struct pipeline *pipeline, const struct ranks *ranks,
                             struct progress *progress) {
    status result = STATUS_OK;
    struct agreement agreement = {0};
    while (!agreement.all_done && !result) {
        const struct part part = wait_for_news(pipeline);
        const bool has_offer = range_length(part.bytes) > 0;
        result = agree_on_progress(pipeline, ranks, progress, has_offer, &agreement);
        if (!result && agreement.any_offer)
            write_round(pipeline, &part);
        if (!result && pipeline->job->place)
            place_batches(pipeline, ranks);
    }
    return result;
}

static status open_queue(struct device *device, struct queue *queue, int64_t slots, int64_t bytes) {
    pthread_cond_init(&queue->opened, NULL);
    queue->slot_count = (int)slots;
    status result = STATUS_OK;
    for (int slot = 0; slot < slots && !result; slot++)
        result = device_allocate(device, bytes, &queue->slots[slot]);
    return result;
}

static void close_queue(struct device *device, struct queue *queue, int64_t bytes) {
    for (int slot = 0; slot < queue->slot_count; slot++)
        device_release(device, queue->slots[slot], bytes);
    pthread_cond_destroy(&queue->opened);
}

static int channel_count(const struct pipeline_job *job) {
    return job->readers + job->writers;
}

static struct need need_of(const struct pipeline_job *job, const struct device *device) {
    if (job->batches == 0)
        return (struct need){0};
    return (struct need){
        .host = device->has_own_memory ? channel_count(job) * job->transfer_bytes : 0,
        .device = smaller(pipeline_inputs(job), PIPELINE_INPUT_SLOTS) * job->input_bytes +
                  smaller(job->batches, job->output_slots) * job->output_bytes};
}

static status allocate(struct pipeline *pipeline) {
    const struct pipeline_job *job = pipeline->job;
    struct device *device = pipeline->device;
    const status input =
        open_queue(device, &pipeline->input, smaller(pipeline_inputs(job), PIPELINE_INPUT_SLOTS),
                   job->input_bytes);
    pipeline->input.opened_to = pipeline->input.slot_count;
    const status output =
        open_queue(device, &pipeline->output, input ? 0 : smaller(job->batches, job->output_slots),
                   job->output_bytes);
    if (input)
        return input;
    if (output || job->batches == 0)
        return output;
    return device->backend->channels.reserve(device, channel_count(job), job->transfer_bytes);
}

/* Returns how many threads started; the pipeline has failed if that is not all. */
static int start_workers(struct pipeline *pipeline, struct worker *workers, int count) {
    for (int i = 0; i < count; i++) {
        workers[i] = (struct worker){.pipeline = pipeline, .channel = i};
        void *(*role)(void *) = i < pipeline->job->readers ? run_reader : run_writer;
        if (i == count - 1)
            role = run_computation;
        const int error = pthread_create(&workers[i].thread, NULL, role, &workers[i]);
        if (error) {
            stop_workers(pipeline, fail_run("cannot start a thread: %s", strerror(error)));
            return i;
        }
    }
    return count;
}

/* Collective. After a failure, a rank would give up on one that is still busy. So all first wait,
 * without a limit, for the last thread, which may have a long batch to finish. The others move only
 * small pieces, and are stuck if they take long. */
static void end_workers(struct pipeline *pipeline, const struct ranks *ranks,
                        const struct worker *workers, int started, status outcome) {
    stop_workers(pipeline, STATUS_OK);
    if (started > 0)
        pthread_join(workers[started - 1].thread, NULL);
    if (outcome)
        ranks_agree(ranks, STATUS_OK);
    for (int i = 0; i < started - 1; i++)
        pthread_join(workers[i].thread, NULL);
}

status pipeline_run(const struct ranks *ranks, struct device *device,
                    const struct pipeline_job *job, double busy[STAGE_COUNT]) {
    assert(job->budget && job->output_slots <= PIPELINE_MOST_OUTPUT_SLOTS);
    assert(job->batches == 0 || (device && job->transfer_bytes > 0));
    struct pipeline pipeline = {
        .job = job,
        .device = device,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .advanced = PTHREAD_COND_INITIALIZER,
        .input = {.piece_at = job->input_piece, .count = pipeline_inputs(job)},
        .output = {.piece_at = job->output_piece, .count = job->batches}};
    const int count = job->batches > 0 ? channel_count(job) + 1 : 0;
    struct worker *workers = memory_zeroed(count, sizeof *workers);
    budget_take(job->budget, need_of(job, device));
    status result = allocate(&pipeline);
    if (!result && !workers)
        result = fail_memory("the threads");
    result = ranks_agree(ranks, result);
    if (!result && workers) {
        struct progress progress = progress_start(job->observer, job->noun, job->total);
        const int started = start_workers(&pipeline, workers, count);
        result = attend_workers(&pipeline, ranks, &progress);
        end_workers(&pipeline, ranks, workers, started, result);
    }
    close_queue(device, &pipeline.input, job->input_bytes);
    close_queue(device, &pipeline.output, job->output_bytes);
    budget_give_back(job->budget, need_of(job, device));
    free(workers);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        busy[stage] = pipeline.busy[stage].seconds;
    return result;
}
