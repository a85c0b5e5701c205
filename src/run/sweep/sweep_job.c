#include "run/sweep/sweep_job.h"

#include "run/engine/job_report.h"
#include "run/sweep/contact_sheet.h"
#include "run/sweep/sweep_plan.h"
#include "run/tomo/tomo_report.h"
#include "run/tomo/tomo_run.h"
#include "run/tomo/tomo_steps.h"

/* Columns, between the sharpest slice and the centre that was found. */
static const double most_disagreement = 2;

/* Collective. */
static status open_slice(struct tomo_run *run, const struct sweep_plan *plan, const char *input) {
    status result = tomo_run_open(run, input);
    if (result)
        return result;
    result = tomo_choose_one_slice(&run->job->settings->reconstruction, &run->file,
                                   sweep_plan_usual_place(plan, &run->file.scan), &run->recipe);
    result = ranks_agree(run->job->ranks, result);
    if (result)
        return result;
    return tomo_run_survey(run, "_sweep.h5", true);
}

/* Collective. Only the scan's first time is swept. */
static status choose_trials(struct tomo_run *run, struct sweep_plan *plan) {
    const struct job *job = run->job;
    status result = axis_locate(job, &run->file, job->settings->reconstruction.center, &run->axis);
    if (result)
        return result;
    if (plan->swept == SWEPT_ROLL)
        axis_move_to_central_row(job, &run->axis);
    result = ranks_agree(job->ranks, sweep_plan_list(plan, &run->file, run->axis.ends));
    if (result)
        return result;
    run->recipe.volume.slices = plan->count;
    run->recipe.volume.swept = plan->swept;
    run->recipe.volume.trials = plan->values;
    const int64_t time = run->file.times.start;
    result = tomo_run_choose_method(run, (struct range){time, time + 1});
    if (result)
        return result;
    return ranks_agree(job->ranks, sweep_plan_make_trials(plan, &run->slices));
}

static struct phrase name_slice(const struct tomo_recipe *recipe) {
    struct phrase name = {""};
    if (recipe->grid_is_level)
        text_append(name.text, sizeof name.text, "row %lld",
                    (long long)recipe->rows.start * recipe->steps.row_bin);
    else
        text_append(name.text, sizeof name.text, "slice %lld", (long long)recipe->slices.start);
    return name;
}

/* Opposite views are the better judge of the centre, where they are sure. */
static void warn_of_doubts(const struct tomo_run *run, const struct sweep_plan *plan,
                           double sharpest) {
    const struct center_estimate *found = &run->axis.estimate;
    const bool is_sure =
        run->axis.was_found && found->confidence == CONFIDENCE_HIGH && run->file.scan.roll == 0;
    if (plan->swept == SWEPT_CENTER && is_sure &&
        fabs(sharpest - found->center) > most_disagreement + fabs(found->tilt))
        log_warning(run->job->observer,
                    "the sharpest slice is far from the centre %.2f that opposite views give; "
                    "compare small details in the slices",
                    found->center);
    if (plan->is_cropped && swept_has_focus(plan->swept))
        log_info(run->job->observer, "only a part of each slice was ranked, and an edge that moves "
                                     "into it or out of it can mislead");
}

/* Collective. */
static status make_sweep(struct tomo_run *run, struct sweep_plan *plan, const char *input,
                         double *sharpest) {
    status result = open_slice(run, plan, input);
    if (!result)
        result = choose_trials(run, plan);
    if (!result)
        result = tomo_run_reconstruct(run, false);
    if (result)
        return result;
    /* The contact sheet may need the memory. */
    tomo_slices_free(&run->slices);
    const struct volume *volume = sink_volume(&run->sink);
    plan->is_cropped = volume->rows < run->sink.maker.rows ||
                       volume->columns < run->sink.maker.columns ||
                       run->job->settings->grid.shape[1] > 0;
    result = contact_sheet_make(&run->sink, plan, name_slice(&run->recipe).text, sharpest);
    if (!result)
        warn_of_doubts(run, plan, *sharpest);
    return result;
}

/* Collective. */
static status report(struct tomo_run *run, double sharpest) {
    struct tally tally = run->slices.tally;
    /* All ranks have seen the same pixels. */
    if (run->job->ranks->rank > 0)
        memset(tally.counts, 0, sizeof tally.counts);
    json_t *fields = tomo_report(&run->input, &run->axis, &run->recipe, tally, &run->sink);
    const enum swept swept = run->recipe.volume.swept;
    json_t *own = json_pack("{s:s, s:o}", "swept", swept_names(swept).option, "sharpest",
                            swept_has_focus(swept) ? json_real(sharpest) : json_null());
    return job_save_report(run->job, json_merged(fields, own));
}

status sweep_job_run(struct job *job, struct settings *settings, const char *input) {
    assert(job->settings == settings);
    struct sweep_plan plan = {0};
    status result = ranks_agree(job->ranks, sweep_plan_choose(settings, &plan));
    if (result)
        return result;
    struct tomo_run run = {.job = job};
    double sharpest = 0;
    result = tomo_run_finish(&run, make_sweep(&run, &plan, input, &sharpest));
    if (!result)
        result = report(&run, sharpest);
    tomo_run_free(&run);
    sweep_plan_free(&plan);
    return result;
}
