/* Everything else is compiled with hidden names. */
#pragma GCC visibility push(default)
#include "api/recon.h"
#pragma GCC visibility pop

#include "api/task.h"
#include "core/memory.h"
#include "core/team.h"
#include "core/version.h"
#include "gpu/foreign.h"

#include <fftw3.h>
#include <stdlib.h>

static_assert((int)RECON_FAILED == STATUS_FAILED && (int)RECON_BAD_INPUT == STATUS_BAD_INPUT &&
                  (int)RECON_STOPPED == STATUS_STOPPED,
              "a status is passed on as it is");

struct recon_plan {
    const struct task_kind *task;
    void *self;
    double center;
    struct workplace workplace;
};

/* FFTW's planner is one for the whole process, and only this makes it take turns. */
__attribute__((constructor)) static void lock_planner(void) {
    fftwf_make_planner_thread_safe();
}

static const struct task_kind *task_of(enum recon_task task) {
    static const struct task_kind *const tasks[] = {
        [RECON_RECONSTRUCT] = &reconstruction_task, [RECON_PROJECT] = &projection_task};
    return (size_t)task < COUNT_OF(tasks) ? tasks[task] : NULL;
}

static status fill_plan(const struct recon_scan *scan, struct recon_array *volume,
                        const char *const *given_options, struct recon_plan *plan) {
    plan->self = memory_zeroed(1, plan->task->plan_bytes);
    if (!plan->self)
        return fail_memory("the plan");
    const status result = workplace_open(plan->task->options, given_options, &plan->workplace);
    if (result)
        return result;
    return plan->task->plan(plan->self, &plan->workplace, scan, volume, &plan->center);
}

/* Its message survives the cleaning up. */
static status give_up(struct recon_plan *plan, status reason) {
    struct failure failure = {0};
    failure_record(&failure, reason);
    recon_destroy(plan);
    return failure_adopt(&failure);
}

static status make_plan(const struct task_kind *task, const struct recon_scan *scan,
                        struct recon_array *volume, const char *const *given_options,
                        const struct recon_caller *caller, struct recon_plan **made) {
    struct recon_plan *plan = memory_zeroed(1, sizeof *plan);
    if (!plan)
        return fail_memory("the plan");
    plan->task = task;
    const struct gpu_choice choice = gpu_get_choice();
    listener_begin(&plan->workplace.listener, caller);
    const status result =
        listener_heed(&plan->workplace.listener, fill_plan(scan, volume, given_options, plan));
    gpu_put_back_choice(choice);
    if (result)
        return give_up(plan, result);
    *made = plan;
    return STATUS_OK;
}

enum recon_status recon_make_plan(enum recon_task task, const struct recon_scan *scan,
                                  struct recon_array *volume, const char *const *option_list,
                                  const struct recon_caller *caller, struct recon_plan **plan) {
    if (plan)
        *plan = NULL;
    if (!scan || !volume || !plan)
        return fail_as(RECON_BAD_INPUT,
                       "recon_make_plan needs a scan, a volume and a place for the plan");
    if (!task_of(task))
        return fail_as(RECON_BAD_INPUT, "%d is no recon_task", (int)task);
    return (enum recon_status)make_plan(task_of(task), scan, volume, option_list, caller, plan);
}

enum recon_status recon_execute(struct recon_plan *plan, const struct recon_scan *scan,
                                const struct recon_array *volume,
                                const struct recon_caller *caller) {
    if (!plan || !scan || !volume)
        return fail_as(RECON_BAD_INPUT, "recon_execute needs a plan, a scan and a volume");
    const struct gpu_choice choice = gpu_get_choice();
    listener_begin(&plan->workplace.listener, caller);
    status result = team_start_for(plan->workplace.context.device);
    if (!result)
        result = plan->task->execute(plan->self, scan, volume);
    gpu_put_back_choice(choice);
    return (enum recon_status)listener_heed(&plan->workplace.listener, result);
}

void recon_destroy(struct recon_plan *plan) {
    if (!plan)
        return;
    const struct gpu_choice choice = gpu_get_choice();
    if (plan->self)
        plan->task->destroy(plan->self);
    workplace_close(&plan->workplace);
    gpu_put_back_choice(choice);
    free(plan->self);
    free(plan);
}

double recon_center(const struct recon_plan *plan) {
    return plan ? plan->center : NAN;
}

enum recon_status recon_find_center(const struct recon_scan *scan, const char *const *option_list,
                                    const struct recon_caller *caller, double *center) {
    if (!scan || !center)
        return fail_as(RECON_BAD_INPUT,
                       "recon_find_center needs a scan and a place for the centre");
    struct recon_plan *plan = NULL;
    const status result = make_plan(&center_task, scan, NULL, option_list, caller, &plan);
    *center = recon_center(plan);
    recon_destroy(plan);
    return (enum recon_status)result;
}

int recon_get_option(enum recon_task task, int number, struct recon_option *option) {
    for (size_t i = 0; i < option_count && task_of(task) && option; i++) {
        const struct option *row = &options[i];
        if (!row->name || !(row->commands & task_of(task)->options) || number-- != 0)
            continue;
        *option = (struct recon_option){
            .name = row->name, .value = row->value, .fallback = row->fallback, .help = row->help};
        return 1;
    }
    return 0;
}

const char *recon_error(void) {
    return status_message();
}

const char *recon_version(void) {
    return RECON_MPI_VERSION;
}
