#include "particles/post/fsc.h"
#include "particles/references.h"
#include "support/unit.h"

#include <stdlib.h>

static void euler_angles_survive_the_matrix(void **state) {
    (void)state;
    uint64_t seed = 8;
    for (int trial = 0; trial < 2000; trial++) {
        const double tilt = trial % 10 < 2 ? 180.0 * (trial % 10) : 180 * random_unit(&seed);
        const struct rotation first = rotation_from_euler(
            (struct euler){360 * random_unit(&seed), tilt, 360 * random_unit(&seed)});
        const struct rotation second = rotation_from_euler(rotation_to_euler(&first));
        for (int i = 0; i < 9; i++)
            assert_near(second.m[i / 3][i % 3], first.m[i / 3][i % 3], 1e-6);
    }
}

static double nearest_view(const struct symmetry *symmetry, const struct euler *directions,
                           int count, const double view[3]) {
    double best = -1;
    for (int i = 0; i < count; i++) {
        const struct rotation rotation = rotation_from_euler(directions[i]);
        for (int k = 0; k < symmetry->order; k++) {
            const struct rotation copy = rotation_product(&rotation, &symmetry->rotations[k]);
            best = fmax(best,
                        copy.m[2][0] * view[0] + copy.m[2][1] * view[1] + copy.m[2][2] * view[2]);
        }
    }
    return acos(fmin(best, 1));
}

static void groups_have_their_order_and_their_units_are_covered(void **state) {
    (void)state;
    const char *const names[] = {"C1", "c7", "D1", "D6", "T", "O", "I", "I1", "I3", "I4"};
    const int orders[] = {1, 7, 2, 12, 12, 24, 60, 60, 60, 60};
    const double spacing = 10 * PI / 180;
    static struct symmetry symmetry;
    uint64_t seed = 9;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int count = 0;
        assert_int_equal(symmetry_from_name(names[i], &symmetry), STATUS_OK);
        assert_int_equal(symmetry.order, orders[i]);
        struct euler *directions = directions_cover(&symmetry, spacing, &count);
        for (int trial = 0; trial < 100; trial++) {
            const struct rotation view = rotation_from_euler(
                (struct euler){360 * random_unit(&seed), 180 * random_unit(&seed), 0});
            assert_true(nearest_view(&symmetry, directions, count, view.m[2]) < spacing);
        }
        free(directions);
    }
    assert_int_equal(symmetry_from_name("C0", &symmetry), STATUS_BAD_INPUT);
    assert_int_equal(symmetry_from_name("", &symmetry), STATUS_BAD_INPUT);
}

/* 300 kV, Cs 2.7 mm, 64 pixels of 1.5 Å. */
static void ctf_follows_its_formula(void **state) {
    (void)state;
    const struct microscope microscope = {9000, 5000, 31, 300, 2.7, 0.1, 25, 20, 0.8};
    const struct ctf ctf = ctf_from_microscope(&microscope, 96);
    const double wavelength = 0.0196876;
    for (int y = -31; y < 32; y++) {
        for (int x = 0; x < 32; x++) {
            const double s2 = (x * x + y * y) / (96.0 * 96);
            const double defocus = 7000 + 2000 * cos(2 * (atan2(y, x) - 31 * PI / 180));
            const double phase = PI * wavelength * defocus * s2 -
                                 PI / 2 * 2.7e7 * pow(wavelength, 3) * s2 * s2 + 25 * PI / 180 +
                                 asin(0.1);
            assert_near(ctf_at(&ctf, (float)x, (float)y), 0.8 * exp(-5 * s2) * sin(phase), 1e-3);
        }
    }
}

static void a_cube_survives_both_transforms(void **state) {
    (void)state;
    for (int side = 9; side <= 10; side++) {
        float values[1000];
        uint64_t seed = 10;
        for (int i = 0; i < side * side * side; i++)
            values[i] = (float)random_unit(&seed);
        struct cube cube;
        assert_int_equal(cube_create(side, &cube), STATUS_OK);
        for (int i = 0; i < side * side * side; i++)
            cube_real_row(&cube, 0, i / side)[i % side] = values[i];
        assert_int_equal(cube_forward(&cube, 3), STATUS_OK);
        assert_int_equal(cube_backward(&cube, 3), STATUS_OK);
        for (int i = 0; i < side * side * side; i++)
            assert_near(cube_real_row(&cube, 0, i / side)[i % side] / pow(side, 3), values[i],
                        1e-5);
        cube_destroy(&cube);
    }
}

static void the_crossing_lies_between_shells(void **state) {
    (void)state;
    const double curve[] = {1, 1, 0.243, 0.043, 0.5};
    assert_near(fsc_crossing(curve, 8, 0.143), 2.5, 1e-9);
    assert_near(fsc_crossing(curve, 8, 0.01), 4, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(euler_angles_survive_the_matrix),
        cmocka_unit_test(groups_have_their_order_and_their_units_are_covered),
        cmocka_unit_test(ctf_follows_its_formula),
        cmocka_unit_test(a_cube_survives_both_transforms),
        cmocka_unit_test(the_crossing_lies_between_shells)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
