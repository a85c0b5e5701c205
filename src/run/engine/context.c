#include "run/engine/context.h"

#include "core/allowance.h"
#include "core/memory.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "mpi/placement.h"

#include <stdio.h>
#include <stdlib.h>

static status open_gpu(struct context *context) {
    bool faulty = false;
    const int count = gpu_count(&faulty);
    if (count > 0)
        return gpu_open(placement_device(context->node_rank, count), &context->device);
    snprintf(context->why_no_gpu, sizeof context->why_no_gpu, "%.250s", status_message());
    if (context->choice == BACKEND_GPU)
        return fail_run("--backend gpu, but there is no GPU to use: %s", status_message());
    /* A quiet fall back would hold the GPU for a run that is many times slower. A build without
     * CUDA was chosen to run on the CPU, so there the roster only warns. */
    if (gpu_is_built() && context->allotment)
        return fail_run(
            "this job was given a GPU (%s is set) but cannot use it: %s. --backend cpu runs "
            "without it",
            context->allotment, status_message());
    if (faulty)
        return fail_run(
            "this node has an NVIDIA driver, but its GPU cannot be used: %s. --backend cpu "
            "runs without it",
            status_message());
    return STATUS_OK;
}

static void *start_in_background(void *argument) {
    struct context *context = argument;
    failure_record(&context->failure, open_gpu(context));
    return NULL;
}

void context_start(struct context *context, enum backend_choice choice, int node_rank) {
    if (context->is_started)
        return;
    context->is_started = true;
    context->choice = choice;
    context->node_rank = node_rank;
    context->allotment = allowance_gpu();
    if (choice == BACKEND_CPU)
        return;
    context->is_starting =
        pthread_create(&context->starter, NULL, start_in_background, context) == 0;
    if (!context->is_starting)
        start_in_background(context);
}

static void join_starter(struct context *context) {
    if (context->is_starting)
        pthread_join(context->starter, NULL);
    context->is_starting = false;
}

status context_wait(struct context *context, const struct ranks *ranks, int threads) {
    join_starter(context);
    status result = failure_adopt(&context->failure);
    if (!result && context->is_started && !context->device) {
        result = cpu_open(threads, &context->device);
        if (!result)
            cpu_set_interrupter(context->device, context->interrupter);
    }
    if (context->device)
        context->device->threads = threads;
    uint64_t *identities = memory_zeroed(ranks->node_size, sizeof *identities);
    if (!result && !identities)
        result = fail_memory("the list of GPUs");
    result = ranks_agree(ranks, result);
    if (!result && identities) {
        const uint64_t own = context->device ? context->device->identity : 0;
        ranks_gather_on_node(ranks, &own, sizeof own, identities);
        int sharers = 0;
        for (int i = 0; i < ranks->node_size; i++)
            sharers += identities[i] == own;
        /* A group of a batch does not see the other groups, which the batch has counted. */
        context->sharers = (int)larger(sharers, context->sharers);
    }
    free(identities);
    return result;
}

void context_warn_of_idle_gpu(struct observer *observer, const struct context *context) {
    if (*context->why_no_gpu && context->allotment)
        log_warning(observer,
                    "this job was given a GPU (%s is set) but runs on the CPU, which is many times "
                    "slower: %s. Use a build with CUDA, or --backend cpu if the CPU is meant",
                    context->allotment, context->why_no_gpu);
}

void context_close(struct context *context) {
    join_starter(context);
    device_close(context->device);
    context->device = NULL;
}
