/* A job's clock, threads, memory and device. None of this touches a file. */
#include "run/engine/job.h"

#include "core/allowance.h"
#include "core/clock.h"
#include "mpi/cores.h"

/* The rest is left to the page cache and to the program itself. */
static const double default_memory_share = 0.6;

void job_end_phase(struct job *job, enum phase phase) {
    const double now = clock_seconds();
    job->phases[phase] += now - job->phase_began;
    job->phase_began = now;
}

static void share_node(struct job *job, bool working) {
    const struct settings *settings = job->settings;
    const struct ranks *ranks = job->ranks;
    const int share = cores_share(ranks, working);
    const int workers = ranks_count_on_node(ranks, working);
    job->threads = settings->resources.threads > 0 ? (int)settings->resources.threads : share;
    const int64_t node_share =
        (int64_t)(default_memory_share * (double)allowance_memory()) / larger(1, workers);
    job->budget =
        budget_open(settings->resources.memory > 0 ? settings->resources.memory : node_share);
}

void job_take_resources(struct job *job, bool working) {
    if (working)
        context_start(job->context, (enum backend_choice)job->settings->resources.backend,
                      job->ranks->node_rank);
    share_node(job, working);
}

/* A config or a script may serve nodes with and without a GPU, so its limit is no error here. */
static void add_device(struct job *job) {
    const struct context *context = job->context;
    const int64_t limit = job->settings->resources.gpu_memory;
    budget_add_device(&job->budget, context->device, context->sharers);
    if (limit > 0 && context->device->has_own_memory)
        budget_limit_device(&job->budget, limit);
    else if (limit > 0)
        log_info(job->observer, "--gpu-memory has no effect on the CPU, which --memory limits");
}

status job_wait_for_device(struct job *job) {
    struct context *context = job->context;
    const status result = context_wait(context, job->ranks, job->threads);
    if (!result && context->device && !job->budget.device)
        add_device(job);
    job_end_phase(job, PHASE_DEVICE);
    return result;
}

void job_take_cores(struct job *job) {
    share_node(job, true);
}
