#include "run/coupled/coupled_recipe.h"

#include "run/coupled/continued_views.h"
#include "run/coupled/own_views.h"
#include "tomo/method/method_choice.h"
#include "tomo/method/straight_method.h"

/* Free views that are off any orbit may still be complete, as a saddle is. */
static void tell_of_refusal(const struct scan_file *file, struct method_setup setup) {
    setup.solver.kind = NULL;
    setup.settings.algorithm = ALGORITHM_DIRECT;
    setup.algorithm_was_given = false;
    if (straight_method_check(method_for(&setup), &setup) != STATUS_BAD_INPUT)
        return;
    const char *reason = status_message();
    const char *advice = strstr(reason, ". " SOLVERS_ADVICE);
    const int length = (int)(advice ? (size_t)(advice - reason) : strlen(reason));
    if (setup.geometry.free_views)
        log_info(file->observer, "only a solver can use these views: %.*s", length, reason);
    else
        log_warning(file->observer,
                    "the solver has to guess at what no ray has measured, and back-projection "
                    "would refuse this scan: %.*s",
                    length, reason);
}

status coupled_recipe_choose(const struct scan_file *file, struct tomo_recipe *recipe) {
    if (recipe->volume.tilt != 0)
        return fail_input("--center TOP,BOTTOM does not apply to --algorithm %s on this scan; give "
                          "one centre, and the axis's tilt as --roll DEG",
                          recipe->solver.kind->name);
    recipe->method = &view_collector;
    recipe->is_coupled = recipe->is_prepared = true;
    recipe->fbp.output_type = SAMPLE_FLOAT32;
    const struct method_setup setup =
        tomo_method_setup(file, recipe, scan_file_time(file, file->times.start));
    recipe->solved = domain_for_output(&setup.geometry, &recipe->grid, recipe->slices);
    /* Any other grid was checked when it was chosen. */
    const bool is_level_cone = recipe->grid_is_level && scan_is_cone(&file->scan);
    if (is_level_cone && cone_check_source(&setup.cone, &setup.scan, setup.settings.size))
        return STATUS_BAD_INPUT;
    struct geometry wide = setup.geometry;
    struct continuation continuation;
    if (continued_views_aim(&wide, recipe->sample_radius, recipe->fbp.blends, &continuation))
        return STATUS_BAD_INPUT;
    tell_of_refusal(file, setup);
    return STATUS_OK;
}
