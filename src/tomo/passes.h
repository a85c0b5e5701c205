/* The steps around the back-projection, as passes: one formula, run for each element of a grid.
 * Their order and their formulas are written once; a back end owns only the loop.
 *
 * All pointers in a pass are the device's. Calls may only queue their work, which is over when
 * `finish` returns. One thread calls at a time. */
#ifndef TOMO_PASSES_H
#define TOMO_PASSES_H

#include "core/device.h"
#include "particles/post/cube_passes.h"
#include "tomo/analytic/cone_passes.h"
#include "tomo/analytic/direct_passes.h"
#include "tomo/analytic/helix_passes.h"
#include "tomo/analytic/laminography_passes.h"
#include "tomo/analytic/level_passes.h"
#include "tomo/iterative/slab_passes.h"
#include "tomo/iterative/solution_passes.h"
#include "tomo/prepare/air_passes.h"
#include "tomo/prepare/flat_passes.h"
#include "tomo/prepare/frame_passes.h"
#include "tomo/prepare/hardening_passes.h"
#include "tomo/prepare/light_passes.h"
#include "tomo/prepare/paganin_passes.h"
#include "tomo/prepare/rim_passes.h"
#include "tomo/prepare/ring_passes.h"
#include "tomo/prepare/scanner_passes.h"
#include "tomo/prepare/zinger_passes.h"
#include "tomo/project/row_passes.h"
#include "tomo/project/unblur.h"
#include "tomo/pyramid_passes.h"
#include "tomo/resample/continuation_passes.h"
#include "tomo/resample/overlap_passes.h"
#include "tomo/resample/resample_passes.h"

/* Crops finished slices, and stores them in the volume's type. */
struct pack_pass {
    struct grid from, grid;
    int left, top;
    const float *slices;
    enum sample_type type;
    float offset, gain, top_level; /* for integers; else top_level is 0 */
    void *output;
};

FORMULA int pack_at(const struct pack_pass *pass, int x, int y, int z) {
    const float value = pass->slices[grid_place(pass->from, x + pass->left, y + pass->top, z)];
    const int64_t place = grid_place(pass->grid, x, y, z);
    if (pass->top_level == 0) {
        sample_store(pass->type, pass->output, place, value);
        return COUNT_NOTHING;
    }
    const float level = floorf((value - pass->offset) * pass->gain + 0.5F);
    const float kept = confined(level, 0.0F, pass->top_level);
    if (pass->type == SAMPLE_UINT8)
        ((uint8_t *)pass->output)[place] = (uint8_t)kept;
    else
        ((uint16_t *)pass->output)[place] = (uint16_t)kept;
    /* Zero, as outside the circle, is no loss. */
    return kept != level && value != 0 ? COUNT_CLIPPED : COUNT_NOTHING;
}

/* Each name has a struct <name>_pass, and the formula <name>_at. */
// clang-format off
#define EACH_PASS(DO) \
    DO(calibrate) DO(flat_lowest) DO(flat_amplitudes) DO(flat_mend) \
    DO(light_beam) DO(light_brightness) DO(light_rows) DO(light_pixels) DO(light_stand_ins) \
    DO(correct) DO(zinger_noise) DO(zinger_find) DO(zinger_tiles) DO(zinger_mend) \
    DO(air_levels) DO(air_open) DO(air_divide) DO(linearise) \
    DO(pad) DO(paganin) DO(unpad) DO(bin) DO(bin_weights) \
    DO(ring_blocks) DO(ring_total) DO(ring_dead) DO(ring_mend) DO(ring_jumps) DO(ring_pool) \
    DO(ring_stripes) DO(ring_bends) DO(ring_edges) DO(ring_level) DO(ring_take) DO(ring_refine) \
    DO(ring_rims) DO(ring_centred) DO(ring_spare) DO(ring_sort) DO(ring_apply) \
    DO(direct_keep) DO(direct_store) \
    DO(lamino_pad) DO(lamino_filter) DO(lamino_gather) DO(lamino_phases) DO(lamino_sum) \
    DO(lamino_store) \
    DO(cone_weigh) DO(cone_filter) DO(cone_keep) DO(scanner_correct) DO(scanner_rebin) \
    DO(helix_aim) DO(helix_rebin) DO(helix_project) \
    DO(resample) DO(resample_weights) DO(narrow_overlap) \
    DO(cylinder_fit) DO(cylinder_continue) DO(cylinder_peel) \
    DO(row_pack) DO(row_multiply) DO(row_unpack) DO(row_clear) DO(row_add) DO(unblur) \
    DO(level_rows) DO(cut_square) DO(slab_cut) DO(solution_store) \
    DO(cube_load) DO(cube_store) DO(cube_mask) DO(cube_rings) DO(cube_randomise) DO(cube_filter) \
    DO(mask_seed) DO(mask_spread) DO(mask_soften) \
    DO(pack) DO(halve)
// clang-format on

#define PASS_METHOD(name) \
    void (*(name))(struct device * device, const struct name##_pass *pass, struct grid over);

struct passes {
    EACH_PASS(PASS_METHOD)

    /* Starts the clock. */
    status (*begin)(struct device *device);
    /* Waits, reports any failure since `begin`, and adds to the seconds and the counts. */
    status (*finish)(struct device *device, double *seconds, int64_t counts[COUNTERS]);

    /* `table` has integral_elements. */
    void (*integrate)(struct device *device, const uint32_t *levels, struct grid grid,
                      struct moments *table);
    void (*project_cone)(struct device *device, const struct cone_projection *job);
    void (*project_direct)(struct device *device, const struct direct_projection *job);
};

#endif
