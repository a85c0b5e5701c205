/* All that is alive at one time counts against the one budget. */
#include "core/budget.h"
#include "core/memory.h"
#include "support/unit.h"

static void the_hosts_memory_serves_both_where_the_device_has_none(void **state) {
    (void)state;
    const struct device host = {.index = -1};
    struct budget budget = budget_open(100 * MEBIBYTE);
    budget_add_device(&budget, &host, 1);
    const struct need first = {.host = 20 * MEBIBYTE, .device = 40 * MEBIBYTE};
    assert_true(budget_fits(&budget, first));
    budget_take(&budget, first);
    assert_int_equal(budget_device_left(&budget), 40 * MEBIBYTE);
    assert_int_equal(budget_check(&budget, first, "a second plan"), STATUS_FAILED);
    assert_non_null(strstr(status_message(), "raise --memory"));
    budget_give_back(&budget, first);
    assert_int_equal(budget_host_left(&budget), 100 * MEBIBYTE);
}

static void ranks_share_a_gpu(void **state) {
    (void)state;
    const struct device gpu = {.has_own_memory = true, .memory_free = 4600 * MEBIBYTE};
    struct budget budget = budget_open(100 * MEBIBYTE);
    budget_add_device(&budget, &gpu, 2);
    assert_int_equal(budget_device_left(&budget), 1900 * MEBIBYTE);
    budget_take(&budget, (struct need){.device = 1000 * MEBIBYTE});
    assert_int_equal(budget_host_left(&budget), 100 * MEBIBYTE);
    assert_int_equal(budget_check_smallest(&budget, 901 * MEBIBYTE), STATUS_FAILED);
    assert_non_null(strstr(status_message(), "on the GPU"));
    assert_false(budget_fits(&budget, (struct need){.host = 101 * MEBIBYTE}));
}

static void the_user_can_only_lower_a_gpus_share(void **state) {
    (void)state;
    const struct device gpu = {.has_own_memory = true, .memory_free = 2000 * MEBIBYTE};
    struct budget budget = budget_open(100 * MEBIBYTE);
    budget_add_device(&budget, &gpu, 1);
    budget_limit_device(&budget, 4000 * MEBIBYTE);
    assert_int_equal(budget_device_left(&budget), 1900 * MEBIBYTE);
    budget_limit_device(&budget, 300 * MEBIBYTE);
    assert_int_equal(budget_check_smallest(&budget, 300 * MEBIBYTE), STATUS_OK);
    assert_int_equal(budget_check_smallest(&budget, 301 * MEBIBYTE), STATUS_FAILED);
    assert_non_null(strstr(status_message(), "raise --gpu-memory"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_memory_serves_both_where_the_device_has_none),
        cmocka_unit_test(ranks_share_a_gpu),
        cmocka_unit_test(the_user_can_only_lower_a_gpus_share)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
