#include "run/engine/pipeline_threads.h"

#include "core/team.h"
struct task {
    int64_t batch;
    struct range piece;
    char *slot;
};

void pipeline_stop(struct pipeline *pipeline, status reason) {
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
        pipeline_stop(pipeline, result);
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

status pipeline_write_part(struct pipeline *pipeline, const struct part *part) {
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

void *pipeline_reader(void *argument) {
    const struct worker *worker = argument;
    struct pipeline *pipeline = worker->pipeline;
    struct task task;
    while (next_task(pipeline, &pipeline->input, &task))
        finish_task(pipeline, &pipeline->input, &task,
                    read_piece(pipeline, worker->channel, &task));
    return NULL;
}

void *pipeline_writer(void *argument) {
    const struct worker *worker = argument;
    struct pipeline *pipeline = worker->pipeline;
    status (*deliver)(struct pipeline *, const struct part *) =
        pipeline->job->lockstep ? offer_part : pipeline_write_part;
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
        pipeline_stop(pipeline, result);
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

void *pipeline_computer(void *argument) {
    struct pipeline *pipeline = ((const struct worker *)argument)->pipeline;
    const struct pipeline_job *job = pipeline->job;
    const struct queue *output = &pipeline->output;
    const status result = team_start_for(pipeline->device);
    if (result)
        pipeline_stop(pipeline, result);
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
