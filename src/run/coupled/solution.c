#include "run/coupled/solution.h"

#include "core/clock.h"
#include "core/text.h"
#include "io/volume/checkpoint.h"
#include "run/coupled/saved_fields.h"
#include "run/coupled/spread_problem.h"
#include "tomo/iterative/solver_account.h"

#include <unistd.h>

struct solving {
    struct job *job;
    struct volume_output *output;
    const struct solver_plan *plan;
    struct signature signature;
    int64_t time, number;
    struct spread_problem problem;
    struct solver solver;
    double seconds; /* of the iterations */
};

/* Only rank 0 knows the input's signature. */
static struct signature shared_signature(const struct job *job, struct signature signature) {
    ranks_broadcast(job->ranks, &signature, sizeof signature);
    return signature;
}

static void warn_of_damage(const struct solving *run, const char *path) {
    log_warning(run->job->observer, "the checkpoint %s is damaged, so its work is done again",
                path);
}

/* Collective. False if the file is not there, or is not of this solution. */
static bool read_head(const struct solving *run, const char *path, struct saved_head *head) {
    const enum checkpoint_state state =
        checkpoint_read_head(run->job->ranks, path, head, sizeof *head);
    if (state == CHECKPOINT_DAMAGED)
        warn_of_damage(run, path);
    return state == CHECKPOINT_WHOLE && head->number == run->number &&
           head->signature.input == run->signature.input &&
           head->signature.settings == run->signature.settings;
}

/* Collective. */
static bool read_parts(const struct solving *run, const char *path, const struct saved_head *head,
                       const struct saved_part *parts, int count) {
    const bool is_whole = saved_fields_read(run->job->ranks, path, head, parts, count);
    if (!is_whole)
        warn_of_damage(run, path);
    run->output->has_work |= is_whole;
    return is_whole;
}

/* Collective. If the output has come to be another job's, so has its checkpoint. */
static status confirm_output(const struct solving *run) {
    const struct ranks *ranks = run->job->ranks;
    return ranks_agree(ranks, ranks->rank == 0 ? claim_confirm(&run->output->claim) : STATUS_OK);
}

/* Collective. */
static status save(const struct solving *run, const char *path, const struct saved_part *parts,
                   int count) {
    struct saved_head head = {.signature = run->signature,
                              .number = run->number,
                              .scales = run->solver.scales,
                              .progress = run->solver.progress,
                              .data_square = run->solver.data_square,
                              .noise_square = run->solver.noise_square,
                              .seconds = run->seconds};
    const status result = saved_fields_write(run->job, path, &head, parts, count);
    run->output->has_work |= !result;
    return result;
}

static int list_kept_fields(const struct solving *run, struct saved_part *parts) {
    const struct solver *solver = &run->solver;
    const struct spread_space *voxels = &run->problem.voxels;
    const struct spread_space *rays = &run->problem.rays;
    int count = 0;
    for (int i = 0; i < solver->kind->kept_voxel_fields; i++)
        parts[count++] = (struct saved_part){
            .space = voxels, .field = solver->voxels[i], .box = voxels->space.box};
    for (int i = 0; i < solver->kind->kept_ray_fields; i++)
        parts[count++] =
            (struct saved_part){.space = rays, .field = solver->rays[i], .box = rays->space.box};
    return count;
}

/* Collective. */
static status start_or_resume(struct solving *run) {
    const struct path path = checkpoint_of_solver(run->output->request.path);
    struct saved_head head;
    const bool is_saved = read_head(run, path.text, &head);
    run->problem.model.may_stop = true;
    status result = solver_take_data(&run->solver, is_saved ? &head.scales : NULL);
    if (!result)
        result = solver_start(&run->solver);
    run->problem.model.may_stop = false;
    if (result || !is_saved)
        return result;
    struct saved_part parts[2 * SOLVER_MOST_FIELDS];
    if (!read_parts(run, path.text, &head, parts, list_kept_fields(run, parts)))
        return solver_start(&run->solver);
    run->solver.progress = head.progress;
    run->seconds = head.seconds;
    log_info(run->job->observer, "resuming from the checkpoint %s, after %s", path.text,
             text_counted(head.progress.iterations, "iteration").text);
    return STATUS_OK;
}

static double expected_saving(const struct solving *run) {
    struct saved_part parts[2 * SOLVER_MOST_FIELDS];
    int64_t floats = 0;
    for (int i = list_kept_fields(run, parts) - 1; i >= 0; i--)
        floats += box_size(parts[i].box);
    return checkpoint_usual_seconds(floats * (int64_t)sizeof(float));
}

/* Collective. Gives the seconds that it took. A checkpoint that cannot be saved is no reason to end
 * the work, but it is not tried again. */
static double save_solver(const struct solving *run) {
    const double began = clock_seconds();
    struct saved_part parts[2 * SOLVER_MOST_FIELDS];
    const int count = list_kept_fields(run, parts);
    if (!save(run, checkpoint_of_solver(run->output->request.path).text, parts, count)) {
        run->job->has_kept_work = true;
        return clock_seconds() - began;
    }
    log_warning(run->job->observer, "no more checkpoints are saved: %s", status_message());
    return INFINITY;
}

/* Collective. */
static status iterate(struct solving *run) {
    const struct ranks *ranks = run->job->ranks;
    double saving = expected_saving(run);
    double saved_at = clock_seconds();
    while (run->solver.progress.ending == SOLVER_RUNNING) {
        const double began = clock_seconds();
        status result = solver_step(&run->solver);
        if (result)
            return result;
        run->seconds += clock_seconds() - began;
        solver_account_note(run->plan->account, &run->solver);
        solver_account_tell(run->plan->account);
        const bool stops = ranks_any(ranks, stop_is_requested(run->job->observer));
        const double interval = checkpoint_interval(saving);
        if (!ranks_any(ranks, stops || clock_seconds() - saved_at > interval))
            continue;
        result = confirm_output(run);
        if (result)
            return result;
        saving = save_solver(run);
        saved_at = clock_seconds();
        if (stops)
            return stop_now();
    }
    return STATUS_OK;
}

/* Collective. */
static status solve(struct solving *run, struct tomo_slices *slices, const char *path) {
    status result = spread_problem_open(slices, run->time, &run->problem);
    const double began = clock_seconds();
    if (!result)
        result = solver_create(run->plan->kind, &run->problem.model.problem, run->plan->settings,
                               &run->solver);
    if (!result)
        result = start_or_resume(run);
    if (!result)
        result = iterate(run);
    if (!result)
        result = solver_finish(&run->solver);
    run->job->busy[STAGE_COMPUTE] += clock_seconds() - began;
    if (result)
        return result;
    const struct saved_part wanted = {.space = &run->problem.voxels,
                                      .field = run->solver.voxels[0],
                                      .box = run->problem.domain.wanted};
    result = confirm_output(run);
    if (!result)
        result = save(run, path, &wanted, 1);
    if (!result && run->job->ranks->rank == 0)
        unlink(checkpoint_of_solver(run->output->request.path).text);
    return result;
}

/* Collective. If an earlier run has left the solution, the solver is given its history. */
static bool is_solved(struct solving *run, const struct tomo_recipe *recipe, const char *path) {
    const struct saved_part wanted = {.box = recipe->solved.wanted};
    struct saved_head head;
    if (!read_head(run, path, &head) || !read_parts(run, path, &head, &wanted, 1))
        return false;
    run->solver = (struct solver){.kind = run->plan->kind,
                                  .settings = run->plan->settings,
                                  .scales = head.scales,
                                  .data_square = head.data_square,
                                  .noise_square = head.noise_square,
                                  .progress = head.progress};
    run->seconds = head.seconds;
    log_info(run->job->observer, "resuming from the checkpoint %s, which is solved", path);
    return true;
}

status solution_find(struct tomo_slices *slices, int64_t time, int64_t number) {
    struct sink *sink = slices->sink;
    struct solving run = {.job = sink->job,
                          .output = &sink->output,
                          .plan = &slices->recipe->solver,
                          .signature = shared_signature(sink->job, sink->output.signature),
                          .time = time,
                          .number = number};
    const struct path path = checkpoint_of_solution(sink->output.request.path, number);
    status result = STATUS_OK;
    if (!is_solved(&run, slices->recipe, path.text))
        result = solve(&run, slices, path.text);
    if (!result && run.job->ranks->rank == 0)
        solver_account_enter(run.plan->account, &run.solver, run.seconds);
    solver_destroy(&run.solver);
    spread_problem_close(&run.problem);
    return result;
}
