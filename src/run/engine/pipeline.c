#include "run/engine/pipeline.h"

#include "core/memory.h"
#include "core/observer.h"
#include "run/engine/pipeline_threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* How often the ranks compare progress and failures. */
static const long tick_nanoseconds = 50000000;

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
    progress_show(progress, pipeline->job->done_before + counts[ITEMS_DONE]);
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
    const status result = pipeline_write_part(pipeline, part);
    if (result) {
        pipeline_stop(pipeline, result);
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
        void *(*role)(void *) = i < pipeline->job->readers ? pipeline_reader : pipeline_writer;
        if (i == count - 1)
            role = pipeline_computer;
        const int error = pthread_create(&workers[i].thread, NULL, role, &workers[i]);
        if (error) {
            pipeline_stop(pipeline, fail_run("out of memory or of processes for a thread: %s",
                                             strerror(error)));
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
    pipeline_stop(pipeline, STATUS_OK);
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
        result = attend_workers(&pipeline, ranks, job->progress ? job->progress : &progress);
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
