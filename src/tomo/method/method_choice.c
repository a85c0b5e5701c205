#include "tomo/method/method_choice.h"

#include "tomo/method/cone_method.h"
#include "tomo/method/direct_method.h"
#include "tomo/method/helix_method.h"
#include "tomo/method/laminography_method.h"
#include "tomo/method/parallel_grid_method.h"
#include "tomo/method/parallel_method.h"
#include "tomo/method/slab_method.h"
#include "tomo/method/straight_method.h"

/* The first line that fits is taken. A level grid is the default one of an upright orbit. */
static const struct method_kind *method_for_orbit(const struct method_setup *setup) {
    const bool is_parallel = setup->geometry.beam == BEAM_PARALLEL;
    if (setup->grid_is_level && is_parallel)
        return &parallel_method;
    if (setup->grid_is_level)
        return &cone_method;
    if (setup->geometry.orbit.heights)
        return &helix_method;
    if (laminography_method_suits(setup))
        return &laminography_method;
    if (parallel_grid_method_suits(setup))
        return &parallel_grid_method;
    return &direct_method;
}

/* Free views go by the orbit that fits them. If none does, the check says why, for any method. */
const struct method_kind *method_for(const struct method_setup *setup) {
    if (slab_method_suits(setup))
        return &slab_method;
    if (!setup->series.free_views)
        return method_for_orbit(setup);
    const struct method_kind *kind = &direct_method;
    struct fitted_orbit fit;
    if (fitted_orbit_create(&setup->series, setup->settings.blends, &fit) == STATUS_OK) {
        const struct method_setup fitted = straight_method_fitted_setup(&fit, setup);
        kind = method_for_orbit(&fitted);
    }
    fitted_orbit_free(&fit);
    return kind;
}
