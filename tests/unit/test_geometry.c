#include "support/unit.h"
#include "tomo/analytic/slice.h"
#include "tomo/analytic/tiles.h"
#include "tomo/geometry/angles.h"
#include "tomo/prepare/attenuation.h"

#include <stdlib.h>

static void weights_are_the_arcs_covered(void **state) {
    (void)state;
    const double degrees[] = {90, 0, 30, 180, 120, 150, 270, -90};
    const double expected[] = {15, 15, 45, 15, 30, 30, 15, 15};
    double angles[COUNT_OF(degrees)];
    double weights[COUNT_OF(degrees)];
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        angles[i] = degrees[i] * PI / 180;
    assert_int_equal(angles_weights(angles, COUNT_OF(angles), PI, weights), STATUS_OK);
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        assert_near(weights[i] * 180 / PI, expected[i], 1e-9);
}

static void weights_of_any_angles_make_a_half_turn(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 300; trial++) {
        double angles[200];
        double weights[200];
        const int count = 1 + random_below(&seed, 200);
        const double arc = 20 * pow(random_unit(&seed), 2);
        for (int i = 0; i < count; i++)
            angles[i] = i > 0 && random_below(&seed, 5) == 0 ? angles[i - 1]
                                                             : arc * (random_unit(&seed) - 0.5);
        assert_int_equal(angles_weights(angles, count, PI, weights), STATUS_OK);
        double sum = 0;
        for (int i = 0; i < count; i++) {
            assert_true(weights[i] > 0);
            sum += weights[i];
        }
        assert_near(sum, PI, 1e-9);
    }
}

static void the_ramp_follows_the_frequency(void **state) {
    (void)state;
    float response[161];
    assert_int_equal(filter_response(FILTER_RAMP, 320, response), STATUS_OK);
    assert_near(response[0], 2 / (PI * PI * 320), 1e-7);
    for (int k = 1; k <= 160; k++)
        assert_near(response[k], k / 320.0, 7e-4);
}

/* With the GPU's tiles, every sample must give its whole kernel to the grid: once, wraps included.
 */
static void tiles_reach_every_sample_once(void **state) {
    (void)state;
    uint64_t seed = 3;
    double angles[40] = {0, PI / 2, PI, -PI / 2};
    for (size_t i = 4; i < COUNT_OF(angles); i++)
        angles[i] = 7 * random_unit(&seed);
    const struct scan scan = {.columns = 75, .frames = {COUNT_OF(angles)}, .angles = angles};
    struct tomo_geometry geometry;
    struct tiling tiling;
    assert_int_equal(tomo_geometry_create(&scan, &(struct fbp_settings){.size = 75}, &geometry),
                     STATUS_OK);
    assert_int_equal(tiling_create(&geometry, 8, 4, 16, &tiling), STATUS_OK);
    const int padded = geometry.padded;
    double *given = calloc(COUNT_OF(angles) * (size_t)padded, sizeof *given);
    for (const struct tile_piece *piece = tiling.pieces; piece < tiling.pieces + tiling.piece_count;
         piece++) {
        for (int i = 0; i < piece->views; i++) {
            const int index = wrapped(piece->first_view + i, geometry.view_count);
            const struct gridding_view *view = &geometry.views[index];
            int first = 0;
            const int count = tile_samples(view, piece, 8, 4, geometry.highest, &first);
            for (int k = first; k < first + count; k++)
                for (int cell = 0, v = 0; cell < 32; cell++, v = cell / 8)
                    given[index * padded + padded / 2 + k] +=
                        kernel_value((float)k * view->step_u - (float)(piece->u + cell % 8),
                                     geometry.beta) *
                        kernel_value((float)k * view->step_v - (float)(piece->v + v),
                                     geometry.beta);
        }
    }
    const double whole = pow(geometry.deapodization[75 / 2], -2);
    for (int place = 0; place < geometry.view_count * padded; place++)
        assert_near(given[place] / whole, place % padded != 0, 1e-3);
    assert_true(tiling.split_count > 0);
    free(given);
    tiling_destroy(&tiling);
    tomo_geometry_destroy(&geometry);
}

static void both_forms_of_the_mask_agree(void **state) {
    (void)state;
    for (int size = 1; size < 70; size++) {
        for (int row = 0; row < size; row++) {
            const struct range inside = slice_columns_inside(row, size);
            for (int column = 0; column < size; column++)
                assert_int_equal(slice_inside(row, column, size),
                                 column >= inside.start && column < inside.stop);
        }
    }
}

static void opposite_rays_of_an_offset_scan_weigh_two(void **state) {
    (void)state;
    for (int column = 0; column <= 41; column++)
        assert_near(overlap_weight(axis_at(20.5), column, 200) +
                        overlap_weight(axis_at(20.5), 41 - column, 200),
                    2, 1e-6);
    assert_near(overlap_weight(axis_at(20.5), 150, 200), 2, 1e-6);
    assert_near(overlap_weight(axis_at(180), 199, 200), 0, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(weights_are_the_arcs_covered),
                                       cmocka_unit_test(weights_of_any_angles_make_a_half_turn),
                                       cmocka_unit_test(the_ramp_follows_the_frequency),
                                       cmocka_unit_test(tiles_reach_every_sample_once),
                                       cmocka_unit_test(both_forms_of_the_mask_agree),
                                       cmocka_unit_test(opposite_rays_of_an_offset_scan_weigh_two)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
