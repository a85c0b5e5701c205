#include "tomo/method/method_choice.h"

#include "tomo/method/cone_method.h"
#include "tomo/method/direct_method.h"
#include "tomo/method/helix_method.h"
#include "tomo/method/laminography_method.h"
#include "tomo/method/parallel_grid_method.h"
#include "tomo/method/parallel_method.h"

/* The first line that fits is taken. A level grid is the default one of an upright orbit. */
const struct method_kind *method_for(const struct method_setup *setup) {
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
