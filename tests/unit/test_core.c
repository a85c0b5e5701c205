#include "core/numbers.h"
#include "core/sample.h"
#include "core/status.h"
#include "core/text.h"
#include "support/unit.h"

static void quick_functions_match_the_library(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        const float x = (float)(160 * random_unit(&seed) - 80);
        const float y = expf(i % 2 ? x : x / 1000);
        assert_near(quick_exp(x) / exp((double)x), 1, 5e-7);
        assert_near(quick_log(y), log((double)y), 2e-7 * (1 + fabs(log((double)y))));
    }
}

static void every_half_survives_the_round_trip(void **state) {
    (void)state;
    for (unsigned bits = 0; bits < 0x10000; bits++) {
        const float value = half_to_float((uint16_t)bits);
        assert_int_equal(!isfinite(value), (bits & 0x7c00) == 0x7c00);
        if (isfinite(value))
            assert_int_equal(half_from_float(value), bits);
    }
    assert_int_equal(half_from_float(1.0F), 0x3c00);
    assert_int_equal(half_from_float(1 + 0x1p-11F), 0x3c00);
    assert_int_equal(half_from_float(1 + 0x3p-11F), 0x3c02);
    assert_int_equal(half_from_float(-1e9F), 0xfbff);
}

static void numbers_parse_whole_or_not_at_all(void **state) {
    (void)state;
    int64_t bytes = 0;
    double real = 0;
    assert_true(text_to_bytes("512M", &bytes) && bytes == 512 << 20);
    assert_true(text_to_bytes("1.5 GiB", &bytes) && bytes == 3 << 29);
    const char *const bad[] = {"", "M", "-1G", "5X", "1e30", "nan", "2GG"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_bytes(bad[i], &bytes));
    assert_true(text_to_real("-1.5e2", &real) && real == -150);
    assert_false(text_to_real("1,5", &real) || text_to_real("inf", &real) ||
                 text_to_real("0x10", &real));
    assert_false(text_to_integer("99999999999999999999", &bytes));
    assert_string_equal(text_from_bytes(34359738368).text, "34.4 GB");
}

static void products_saturate(void **state) {
    (void)state;
    assert_true(checked_product(1 << 20, 1 << 20) == (int64_t)1 << 40);
    assert_true(checked_product((int64_t)1 << 40, (int64_t)1 << 40) == INT64_MAX);
}

static void distance_counts_a_swap_once(void **state) {
    (void)state;
    assert_int_equal(text_distance("centre", "center"), 1);
    assert_int_equal(text_distance("", "rows"), 4);
}

static void the_first_failure_is_kept(void **state) {
    (void)state;
    struct failure failure = {0};
    failure_record(&failure, STATUS_OK);
    assert_false(failure_happened(&failure));
    failure_record(&failure, fail_input("first"));
    failure_record(&failure, fail_run("second, after %s", status_message()));
    assert_int_equal(failure_adopt(&failure), STATUS_BAD_INPUT);
    assert_string_equal(status_message(), "first");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(quick_functions_match_the_library),
                                       cmocka_unit_test(every_half_survives_the_round_trip),
                                       cmocka_unit_test(numbers_parse_whole_or_not_at_all),
                                       cmocka_unit_test(products_saturate),
                                       cmocka_unit_test(distance_counts_a_swap_once),
                                       cmocka_unit_test(the_first_failure_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
