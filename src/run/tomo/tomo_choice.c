/* The steps of tomo_run.h that need no files, which the library takes too. */
#include "run/tomo/tomo_run.h"

#include "run/check/hardening_search.h"
#include "run/coupled/solved_slices.h"
#include "run/survey/missing_rays.h"
#include "run/survey/sample_advice.h"
#include "tomo/iterative/solver_account.h"

status tomo_run_check_values(struct tomo_run *run, scan_opener open_again) {
    const struct settings *settings = run->job->settings;
    const struct values_request request = {.scan = &settings->scan,
                                           .open_again = open_again,
                                           .air_columns = (int)settings->cleaning.air,
                                           .leaves_gaps_out = run->recipe.steps.weighs};
    return values_check(run->job, &run->file, request, &run->values);
}

static status tell_of_coverage(const struct scan_file *file, const struct tomo_recipe *recipe,
                               const struct value_findings *values) {
    const struct wanted_slices wanted = {
        .geometry = tomo_geometry_of(file, recipe, scan_file_time(file, file->times.start)),
        .grid = recipe->grid,
        .grid_is_level = recipe->grid_is_level,
        .slices = recipe->slices,
        .joins_halves = recipe->fbp.blends,
        .is_solved = recipe->solver.kind != NULL};
    const status result = missing_rays_warn(file, &recipe->coverage, &wanted, values->shaded_edges);
    if (!result && recipe->is_wide)
        log_info(file->observer,
                 "the axis of this full turn is off the middle: slices are %d wide (--wide off "
                 "keeps %lld)",
                 recipe->fbp.size, (long long)(file->scan.columns / recipe->steps.bin));
    return result;
}

/* Collective. */
static status complete_solver_plan(struct tomo_run *run) {
    struct solver_plan *plan = &run->recipe.solver;
    if (!plan->kind)
        return STATUS_OK;
    for (int end = 0; end < 2; end++)
        plan->covered_edges[end] = ranks_any(run->job->ranks, run->values.covered_edges[end]);
    plan->sample_fields = run->values.thickness.fields;
    ranks_broadcast(run->job->ranks, &plan->sample_fields, sizeof plan->sample_fields);
    plan->account = solver_account_create(plan->kind, run->job->observer);
    return plan->account ? STATUS_OK : fail_memory("the solver's history");
}

/* Collective. */
static status fit_hardening(struct tomo_run *run) {
    struct tomo_recipe *recipe = &run->recipe;
    if (!isnan(run->job->settings->cleaning.beam_hardening[0]))
        return STATUS_OK;
    const status result =
        hardening_search(run->job, &run->file, run->axis.ends, &recipe->steps.hardening);
    recipe->is_prepared |= preparation_does_anything(&recipe->steps);
    return result;
}

status tomo_run_choose_method(struct tomo_run *run, struct range times) {
    struct tomo_recipe *recipe = &run->recipe;
    if (run->axis.was_found)
        recipe->center_confidence = confidence_name(run->axis.estimate.confidence);
    status result = complete_solver_plan(run);
    if (!result)
        result = tomo_choose_method(run->job->settings, &run->file, run->axis.ends, recipe);
    result = ranks_agree(run->job->ranks, result);
    if (!result)
        result = fit_hardening(run);
    if (!result)
        result = tell_of_coverage(&run->file, recipe, &run->values);
    if (!result) {
        const struct method_setup setup =
            tomo_method_setup(&run->file, recipe, tomo_longest_time(&run->file));
        sample_advice_warn(run->file.observer, &run->values, &recipe->steps, &setup);
        scan_file_keep_times(&run->file, times);
        tomo_input_open(&run->file, &run->input);
        if (recipe->is_coupled)
            solved_slices_create(recipe, &run->input, &run->sink, &run->slices);
        else
            result = tomo_slices_create(recipe, &run->input, &run->sink, &run->slices);
    }
    result = ranks_agree(run->job->ranks, result);
    job_end_phase(run->job, PHASE_CENTER);
    return result;
}
