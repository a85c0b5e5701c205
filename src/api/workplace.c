#include "api/workplace.h"

#include "core/allowance.h"
#include "core/memory.h"
#include "core/team.h"
#include "core/text.h"
#include "gpu/foreign.h"

#include <locale.h>
#include <stdlib.h>

static status copy_options(const char *const *given, struct workplace *workplace) {
    int count = 0;
    while (given && given[count])
        count++;
    workplace->words = memory_zeroed(count, sizeof *workplace->words);
    if (!workplace->words)
        return fail_memory("the options");
    for (int i = 0; i < count; i++) {
        if (!*given[i] || *given[i] == '-')
            return fail_input("'%s' is no option; write them without dashes, as in center=295.75",
                              given[i]);
        workplace->words[workplace->word_count++] = text_format("--%s", given[i]);
        if (!workplace->words[i])
            return fail_memory("the options");
    }
    return STATUS_OK;
}

/* The caller's locale may have a decimal comma. */
static status parse_options(unsigned task, struct workplace *workplace) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return fail_memory("the options");
    const locale_t callers = uselocale(plain);
    const status result =
        arguments_parse(task, workplace->word_count, workplace->words, 0, &workplace->arguments);
    uselocale(callers);
    freelocale(plain);
    return result;
}

status workplace_open(unsigned task, const char *const *given_options,
                      struct workplace *workplace) {
    workplace->ranks = (struct ranks){.size = 1, .node_size = 1};
    workplace->job = (struct job){.observer = &workplace->listener.observer,
                                  .ranks = &workplace->ranks,
                                  .context = &workplace->context,
                                  .settings = &workplace->arguments.settings};
    /* Unlike the program, a call that is stopped keeps none of its work. */
    workplace->context.interrupter = workplace->job.observer;
    status result = copy_options(given_options, workplace);
    if (!result)
        result = parse_options(task, workplace);
    if (result)
        return result;
    arguments_warn(workplace->job.observer, &workplace->arguments);
    job_take_cores(&workplace->job);
    return team_start(workplace->job.threads);
}

void workplace_close(struct workplace *workplace) {
    context_close(&workplace->context);
    arguments_free(&workplace->arguments);
    for (int i = 0; i < workplace->word_count; i++)
        free(workplace->words[i]);
    free(workplace->words);
}

static status find_gpu(const struct given_array *arrays, int count, int *gpu) {
    *gpu = ON_HOST;
    for (int i = 0; i < count; i++) {
        if (!arrays[i].all.data || arrays[i].gpu == ON_HOST)
            continue;
        if (*gpu != ON_HOST && *gpu != arrays[i].gpu)
            return fail_input("the arrays are on two GPUs, %d and %d", *gpu, arrays[i].gpu);
        *gpu = arrays[i].gpu;
    }
    return STATUS_OK;
}

status workplace_start_device(struct workplace *workplace, const struct given_array *arrays,
                              int count) {
    const enum backend_choice asked =
        (enum backend_choice)workplace->job.settings->resources.backend;
    int gpu = ON_HOST;
    const status result = find_gpu(arrays, count, &gpu);
    if (result)
        return result;
    if (gpu != ON_HOST && asked == BACKEND_CPU)
        return fail_input("--backend cpu cannot work on arrays that are on a GPU");
    /* The program's rank n takes GPU n. */
    if (gpu != ON_HOST)
        context_start(&workplace->context, BACKEND_GPU, gpu);
    else
        context_start(&workplace->context, asked, gpu_get_choice().index);
    return STATUS_OK;
}

status workplace_wait_for_device(struct workplace *workplace, const struct given_array *input,
                                 int64_t output_bytes) {
    struct job *job = &workplace->job;
    if (input->gpu == ON_HOST && output_bytes > allowance_memory())
        return fail_run("out of memory for the result, which has %s; this process may use %s",
                        text_from_bytes(output_bytes).text,
                        text_from_bytes(allowance_memory()).text);
    const status result = job_wait_for_device(job);
    if (result)
        return result;
    const struct device *device = workplace->context.device;
    if (*workplace->context.why_no_gpu)
        log_info(job->observer, "back end: %s; no GPU: %s", device->name,
                 workplace->context.why_no_gpu);
    else
        log_info(job->observer, "back end: %s", device->name);
    context_warn_of_idle_gpu(job->observer, &workplace->context);
    const int64_t beside_output = device->memory_free / 20 * 19 - output_bytes;
    if (input->gpu != ON_HOST && beside_output > 0)
        job->budget.allowed.device = smaller(job->budget.allowed.device, beside_output);
    return STATUS_OK;
}

status workplace_wait_for_arrays(const struct workplace *workplace,
                                 const struct given_array *arrays, int count) {
    const struct device *device = workplace->context.device;
    int gpu = ON_HOST;
    const status result = find_gpu(arrays, count, &gpu);
    if (result || gpu == ON_HOST)
        return result;
    if (device && device->index == ON_HOST)
        return fail_input("an array is on GPU %d, but the plan is for the CPU", gpu);
    if (device && device->index != gpu)
        return fail_input("an array is on GPU %d, but the plan is for GPU %d", gpu, device->index);
    return gpu_wait_for_stream(gpu, workplace->listener.caller.stream);
}
