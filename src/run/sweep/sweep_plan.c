#include "run/sweep/sweep_plan.h"

#include "core/memory.h"
#include "io/text/units.h"
#include "tomo/method/straight_method.h"
#include "tomo/method/sweep_method.h"
#include "tomo/method/trial_method.h"
#include "tomo/survey/sharpness.h"

#include <stdlib.h>

/* With no range, a sweep takes these steps on each side of the centre that is given or found. */
static const double center_reach = 10, center_step = 0.5;
enum { MOST_TRIALS = 2000 };

struct sweep_rules {
    /* Puts the option where a reconstruction has it. */
    void (*ask)(struct steps steps, struct settings *settings);
    /* Gives one trial its value. */
    void (*set)(double value, struct trial_scan *trial);
    bool shows_far_from_central_row;
};

static double middle_of(struct steps steps) {
    return (steps.first + steps.last) / 2;
}

static void ask_center(struct steps steps, struct settings *settings) {
    settings->reconstruction.center[0] = steps.first;
    settings->reconstruction.center[1] = steps.last;
}

static void set_center(double value, struct trial_scan *trial) {
    trial->recipe.volume.center = value;
}

static void ask_roll(struct steps steps, struct settings *settings) {
    settings->scan.geometry.roll = middle_of(steps);
    settings->scan.geometry.given.roll = true;
}

static void set_roll(double value, struct trial_scan *trial) {
    trial->file.scan.roll = value * DEGREE;
}

/* The method and the grid of an upright scan would serve no other angle. */
static void ask_laminography(struct steps steps, struct settings *settings) {
    settings->scan.geometry.laminography = middle_of(steps) != 0 ? middle_of(steps) : steps.last;
    settings->scan.geometry.given.laminography = true;
}

static void set_laminography(double value, struct trial_scan *trial) {
    trial->file.scan.laminography = value * DEGREE;
}

static void ask_smoothing(struct steps steps, struct settings *settings) {
    settings->reconstruction.smoothing = middle_of(steps);
    settings->reconstruction.given.smoothing = true;
}

static void set_smoothing(double value, struct trial_scan *trial) {
    trial->recipe.solver.settings.smoothing = value;
}

static const struct sweep_rules rules[SWEPT_COUNT] = {
    [SWEPT_CENTER] = {.ask = ask_center, .set = set_center},
    [SWEPT_ROLL] = {.ask = ask_roll, .set = set_roll, .shows_far_from_central_row = true},
    [SWEPT_LAMINOGRAPHY] = {.ask = ask_laminography, .set = set_laminography},
    [SWEPT_SMOOTHING] = {.ask = ask_smoothing, .set = set_smoothing}};

static status count_trials(struct sweep_plan *plan) {
    const struct steps steps = plan->steps;
    const double count = floor((steps.last - steps.first) / steps.step + 1e-6) + 1;
    if (count > MOST_TRIALS)
        return fail_input("--%s %g:%g:%g makes %.0f slices; the limit is %d",
                          swept_names(plan->swept).option, steps.first, steps.last, steps.step,
                          count, MOST_TRIALS);
    plan->count = (int64_t)count;
    return STATUS_OK;
}

status sweep_plan_choose(struct settings *settings, struct sweep_plan *plan) {
    const struct sweep_settings *asked = &settings->sweep;
    const enum swept ranged = sweep_next_range(asked, 0);
    plan->swept = ranged < SWEPT_COUNT ? ranged : SWEPT_CENTER;
    plan->steps = asked->steps[plan->swept];
    const enum swept other = sweep_next_range(asked, (int)plan->swept + 1);
    if (other < SWEPT_COUNT)
        return fail_input("a sweep steps through one option, but both --%s and --%s have a range; "
                          "give one of them a single value",
                          swept_names(plan->swept).option, swept_names(other).option);
    if (plan->swept != SWEPT_SMOOTHING && geometry_request_views(&settings->scan.geometry))
        return fail_input("a file of views fixes the whole geometry, so there is no --%s to sweep",
                          swept_names(plan->swept).option);
    for (int swept = 0; swept < SWEPT_COUNT; swept++)
        if (asked->given[swept] || swept == SWEPT_CENTER)
            rules[swept].ask(asked->steps[swept], settings);
    return steps_are_range(plan->steps) ? count_trials(plan) : STATUS_OK;
}

double sweep_plan_usual_place(const struct sweep_plan *plan, const struct scan *scan) {
    const bool is_upright = scan->laminography == 0 && !scan->heights;
    if (!rules[plan->swept].shows_far_from_central_row || !is_upright)
        return 0.5;
    return scan->central_row_offset > 0 ? 0.25 : 0.75;
}

static struct steps centers_around(double center, struct range columns) {
    const double middle = round(center / center_step) * center_step;
    return (struct steps){.first = fmin(middle, fmax(middle - center_reach, (double)columns.start)),
                          .last =
                              fmax(middle, fmin(middle + center_reach, (double)columns.stop - 1)),
                          .step = center_step};
}

status sweep_plan_list(struct sweep_plan *plan, const struct scan_file *file, double centers[2]) {
    plan->is_laminography = file->scan.laminography != 0;
    if (!steps_are_range(plan->steps)) {
        plan->steps = centers_around(centers[0], file->columns);
        centers[0] = plan->steps.first;
        centers[1] = plan->steps.last;
    }
    const status result = count_trials(plan);
    if (result)
        return result;
    plan->values = memory_zeroed(plan->count, sizeof *plan->values);
    if (!plan->values)
        return fail_memory("the sweep");
    /* Adding 0 turns −0 into 0. */
    for (int64_t i = 0; i < plan->count; i++)
        plan->values[i] = round(1e9 * (plan->steps.first + (double)i * plan->steps.step)) / 1e9 + 0;
    return STATUS_OK;
}

/* One method can make a whole batch of these trials at once, which is far quicker. */
static status wrap_about_axes(const struct sweep_plan *plan, const struct scan_file *file,
                              const struct tomo_recipe *recipe, struct method *method) {
    const int64_t row = recipe->slices.start;
    double *axes = memory_zeroed(plan->count, sizeof *axes);
    if (!axes)
        return fail_memory("the centres");
    for (int64_t i = 0; i < plan->count; i++)
        axes[i] = tomo_axis_in_row(file, recipe, plan->values[i], row);
    const status result = sweep_method_wrap(method, row, axes, plan->count);
    free(axes);
    return result;
}

static status replace_by_trials(const struct sweep_plan *plan, const struct scan_file *file,
                                const struct tomo_recipe *recipe, struct method *method) {
    struct method_setup *setups = memory_zeroed(plan->count, sizeof *setups);
    if (!setups)
        return fail_memory("the sweep");
    struct trial_scan trial = {.file = *file, .recipe = *recipe};
    for (int64_t i = 0; i < plan->count; i++) {
        rules[plan->swept].set(plan->values[i], &trial);
        setups[i] = tomo_method_setup(&trial.file, &trial.recipe, tomo_longest_time(file));
    }
    const struct trials trials = {.kind = recipe->method,
                                  .setups = setups,
                                  .count = plan->count,
                                  .slice = recipe->slices.start};
    method_destroy(method);
    const status result = trial_method_create(&trials, method);
    free(setups);
    return result;
}

static void set_trial(const void *self, int64_t number, struct trial_scan *trial) {
    const struct sweep_plan *plan = self;
    rules[plan->swept].set(plan->values[number], trial);
}

status sweep_plan_make_trials(const struct sweep_plan *plan, struct tomo_slices *slices) {
    const struct scan_file *file = slices->file;
    const struct tomo_recipe *recipe = slices->recipe;
    struct method *method = &slices->method;
    if (recipe->is_coupled) {
        slices->trials = (struct trial_setter){.self = plan, .set = set_trial};
        return STATUS_OK;
    }
    const struct method_setup setup = tomo_method_setup(file, recipe, tomo_longest_time(file));
    if (plan->swept == SWEPT_CENTER && !method_sums(recipe->method) &&
        !straight_method_is_needed(&setup))
        return wrap_about_axes(plan, file, recipe, method);
    return replace_by_trials(plan, file, recipe, method);
}

double sweep_plan_sharpness(const struct sweep_plan *plan, int64_t trial, float *slice,
                            int64_t rows, int64_t columns) {
    if (plan->swept == SWEPT_LAMINOGRAPHY)
        return sharpness_of_spots(slice, rows, columns, plan->values[trial] * DEGREE);
    if (plan->is_laminography)
        return sharpness_in_laminography(slice, rows, columns);
    if (plan->is_cropped)
        return sharpness_of_part(slice, rows, columns);
    return sharpness_of(slice, rows, columns);
}

void sweep_plan_free(struct sweep_plan *plan) {
    free(plan->values);
}
