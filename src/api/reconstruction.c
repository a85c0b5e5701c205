/* The steps of run/tomo/tomo_job.c, between arrays. The sink is never named, and only holds the
 * maker. */
#include "api/task.h"

#include "api/array_scan.h"
#include "api/kept_solution.h"
#include "run/calibrate/calibrate.h"
#include "run/check/scan_check.h"
#include "run/survey/blanks.h"
#include "run/survey/light.h"
#include "run/tomo/pilot.h"
#include "run/tomo/solver_report.h"
#include "run/tomo/tomo_run.h"
#include "run/tomo/tomo_steps.h"
#include "tomo/iterative/solver_account.h"

#include <stdlib.h>

struct reconstruction {
    struct workplace *workplace;
    struct array_scan arrays;
    struct tomo_run run;
    struct given_array volume; /* during a call */
    const void *surveyed;      /* the projections that planning saw, until they are executed */
};

static status open_scan(struct reconstruction *own, struct workplace *workplace,
                        const struct recon_scan *scan) {
    struct tomo_run *run = &own->run;
    struct job *job = run->job = run->sink.job = &workplace->job;
    own->workplace = workplace;
    status result = array_scan_take(scan, false, &own->arrays);
    if (!result)
        result =
            array_scan_open(job->observer, scan, &job->settings->scan, &own->arrays, &run->file);
    if (!result)
        result = tomo_choose_steps(job->settings, &run->file, &run->recipe);
    return result ? result : workplace_wait_for_arrays(workplace, own->arrays.frames, ROLE_COUNT);
}

static status find_geometry(struct tomo_run *run) {
    struct job *job = run->job;
    const struct reconstruction_settings *asked = &job->settings->reconstruction;
    if (!asked->calibrate)
        return axis_find(job, &run->file, asked->center, &run->axis);
    struct calibration_findings findings = {0};
    const status result = calibration_check(job->settings, &run->file);
    return result ? result : calibration_find(job, NULL, &run->file, &run->axis, &findings);
}

static status survey(struct tomo_run *run) {
    status result = blanks_leave_out(run->job, &run->file);
    if (!result)
        result = tomo_run_check_values(run, NULL);
    if (!result)
        result = find_geometry(run);
    if (result)
        return result;
    axis_warn(run->job, &run->file, &run->axis);
    axis_tell(run->job, &run->axis);
    return STATUS_OK;
}

static status find_center(void *self, struct workplace *workplace, const struct recon_scan *scan,
                          struct recon_array *volume, double *center) {
    (void)volume;
    struct reconstruction *own = self;
    status result = open_scan(own, workplace, scan);
    if (!result && own->run.file.scan.views)
        result = fail_input("free views give the whole geometry, and have no centre to find");
    const struct reconstruction_settings *asked = &workplace->job.settings->reconstruction;
    if (!result && !isnan(asked->center[0]) && !asked->calibrate)
        result = fail_input("--center leaves no centre to find; the search needs no first guess");
    /* Only calibration needs a device. */
    if (!result && asked->calibrate)
        result = workplace_start_device(workplace, own->arrays.frames, ROLE_COUNT);
    if (!result)
        result = survey(&own->run);
    *center = (own->run.axis.ends[0] + own->run.axis.ends[1]) / 2;
    return result;
}

static status want_all_slices(struct sink *sink, const struct volume *volume) {
    sink->output.volume = *volume;
    sink->own = malloc((size_t)volume->slices);
    if (!sink->own)
        return fail_memory("the list of slices");
    memset(sink->own, 1, (size_t)volume->slices);
    sink->own_count = volume->slices;
    return STATUS_OK;
}

static status plan_slices(struct sink *sink) {
    struct range share;
    return sink->maker.plan(sink->maker.self, &share);
}

static struct array shape_of(const struct volume *volume) {
    return array_dense(NULL, volume->type,
                       box_of_size(volume->slices, volume->rows, volume->columns));
}

/* Such a shape tells how much memory there is at `data`, so planning may not replace it. */
static bool has_own_shape(const struct recon_array *volume) {
    return volume->data && (volume->shape[0] || volume->shape[1] || volume->shape[2]);
}

static status plan(void *self, struct workplace *workplace, const struct recon_scan *scan,
                   struct recon_array *volume, double *center) {
    struct reconstruction *own = self;
    struct tomo_run *run = &own->run;
    const struct volume *made = &run->recipe.volume;
    status result = open_scan(own, workplace, scan);
    if (!result)
        result = workplace_start_device(workplace, own->arrays.frames, ROLE_COUNT);
    if (!result)
        result = survey(run);
    if (!result)
        result = tomo_run_choose_method(run, run->file.times);
    if (!result && has_own_shape(volume))
        result = given_array_take_like(volume, "the volume", shape_of(made), &own->volume);
    if (result)
        return result;
    scan_check_run(run->job, &run->file, &run->recipe);
    result = workplace_wait_for_device(workplace, &own->arrays.frames[ROLE_PROJECTION],
                                       volume->data ? 0 : volume_bytes(made));
    if (!result)
        result = want_all_slices(&run->sink, made);
    if (!result && !run->recipe.solver.kind)
        result = plan_slices(&run->sink);
    if (result)
        return result;
    volume->type = RECON_FLOAT32;
    volume->shape[0] = made->slices;
    volume->shape[1] = made->rows;
    volume->shape[2] = made->columns;
    *center = made->center;
    own->surveyed = scan->projections.data;
    return STATUS_OK;
}

static status take_piece(void *self, const struct piece *piece) {
    const struct reconstruction *own = self;
    return given_array_write(&own->volume, piece);
}

static status make_slices(struct reconstruction *own) {
    struct tomo_run *run = &own->run;
    struct slice_stream stream = sink_stream(&run->sink);
    const struct array resident = given_array_on(&own->volume, run->job->context->device);
    if (array_is_dense(resident))
        stream.target = resident.data;
    stream.input_is_resident = run->input.resident[ROLE_PROJECTION].data != NULL;
    stream.self = own;
    stream.take = take_piece;
    return slice_stream_run(run->job, &stream, &run->sink.clipped);
}

/* The slabs follow the pilot of this scan, which needs the device to itself. */
static status solve_slabs(struct reconstruction *own) {
    struct tomo_run *run = &own->run;
    status result = STATUS_OK;
    tomo_slices_free(&run->slices);
    if (run->recipe.solver.has_pilot)
        result = pilot_solve(run->job, &run->file, &run->recipe);
    if (!result)
        result = tomo_slices_create(&run->recipe, &run->input, &run->sink, &run->slices);
    if (!result)
        result = plan_slices(&run->sink);
    if (!result)
        result = make_slices(own);
    tomo_slices_free(&run->slices);
    return result;
}

static status solve_whole(struct reconstruction *own) {
    struct tomo_run *run = &own->run;
    struct kept_solution solution = {0};
    status result = kept_solution_find(&run->slices, &solution);
    if (!result)
        result = plan_slices(&run->sink);
    if (!result)
        result = make_slices(own);
    kept_solution_free(&solution);
    return result;
}

static status solve(struct reconstruction *own) {
    const struct tomo_run *run = &own->run;
    const struct solver_plan *solver = &run->recipe.solver;
    solver_account_restart(solver->account);
    const status result = run->recipe.is_coupled ? solve_whole(own) : solve_slabs(own);
    if (!result)
        solver_report_close(run->job->ranks, solver->settings, solver->account);
    return result;
}

static status take_arrays(struct reconstruction *own, const struct recon_scan *scan,
                          const struct recon_array *volume) {
    struct tomo_run *run = &own->run;
    status result = array_scan_replace(&own->arrays, scan);
    if (!result)
        result = given_array_take_like(volume, "the volume", shape_of(&run->recipe.volume),
                                       &own->volume);
    if (!result)
        result = given_array_check_apart(&own->volume, own->arrays.frames, ROLE_COUNT);
    if (result)
        return result;
    struct given_array all[ROLE_COUNT + 1] = {[ROLE_COUNT] = own->volume};
    for (int role = 0; role < ROLE_COUNT; role++) {
        all[role] = own->arrays.frames[role];
        /* Only reading undoes a flip. */
        if (run->file.flip == FLIP_NONE)
            run->input.resident[role] = given_array_on(&all[role], run->job->context->device);
    }
    return workplace_wait_for_arrays(own->workplace, all, COUNT_OF(all));
}

/* Only planning leaves out a frame that the detector dropped. */
static void warn_of_blank_frame(const struct tomo_run *run) {
    const struct scan *scan = &run->file.scan;
    const int64_t frame = tomo_used_pixels(scan, &run->recipe) / scan->frames[ROLE_PROJECTION];
    if (run->slices.tally.counts[PIXEL_AT_DARK] >= frame - frame / 10 && !run->recipe.steps.weighs)
        log_warning(run->job->observer,
                    "enough pixels to fill a frame are at or below the dark. If this scan has a "
                    "blank frame, make a new plan for it, which leaves that frame out");
}

static status execute(void *self, const struct recon_scan *scan, const struct recon_array *volume) {
    struct reconstruction *own = self;
    struct tomo_run *run = &own->run;
    const struct tomo_recipe *recipe = &run->recipe;
    struct preparer *preparer = &run->slices.preparer;
    const bool was_surveyed = scan->projections.data == own->surveyed;
    own->surveyed = NULL;
    run->slices.tally = (struct tally){0};
    status result = take_arrays(own, scan, volume);
    if (!result && preparer->device)
        result = light_find_limits(&run->file, &preparer->light_limits);
    if (!result)
        result = recipe->solver.kind ? solve(own) : make_slices(own);
    if (result)
        return result;
    tally_tell_faults(run->job, &run->slices.tally, tomo_used_pixels(&run->file.scan, recipe),
                      recipe->steps.weighs);
    if (!was_surveyed)
        warn_of_blank_frame(run);
    return STATUS_OK;
}

static void destroy(void *self) {
    struct tomo_run *run = &((struct reconstruction *)self)->run;
    tomo_slices_free(&run->slices);
    free(run->recipe.solver.account);
    free(run->sink.own);
    tomo_input_close(&run->input);
    scan_file_close(&run->file);
}

const struct task_kind reconstruction_task = {.options = FOR_ARRAYS,
                                              .plan_bytes = sizeof(struct reconstruction),
                                              .plan = plan,
                                              .execute = execute,
                                              .destroy = destroy};

const struct task_kind center_task = {.options = FOR_ARRAYS,
                                      .plan_bytes = sizeof(struct reconstruction),
                                      .plan = find_center,
                                      .destroy = destroy};
