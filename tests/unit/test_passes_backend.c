/* The primitives under the passes, against the slow and obvious sums. */
#include "core/checksum.h"
#include "support/device.h"

static const struct passes *passes;

static void finish(void) {
    double seconds = 0;
    int64_t counts[COUNTERS] = {0};
    assert_int_equal(passes->finish(device, &seconds, counts), STATUS_OK);
}

/* Free it with device_release. */
static struct moments *integrate(const uint32_t *levels, struct grid grid) {
    const int64_t bytes = grid_size(grid) * (int64_t)sizeof *levels;
    void *input = to_device(levels, bytes);
    void *table = NULL;
    assert_int_equal(
        device_allocate(device, integral_elements(grid) * (int64_t)sizeof(struct moments), &table),
        STATUS_OK);
    assert_int_equal(passes->begin(device), STATUS_OK);
    passes->integrate(device, input, grid, table);
    finish();
    device_release(device, input, bytes);
    return table;
}

static void check_boxes(struct grid grid, uint64_t *seed) {
    uint32_t *levels = calloc((size_t)grid_size(grid), sizeof *levels);
    for (int64_t i = 0; i < grid_size(grid); i++)
        levels[i] = (uint32_t)random_below(seed, INTEGRAL_TOP_LEVEL + 1);
    struct moments *made = integrate(levels, grid);
    const struct moments *table = on_host(made, grid_size(grid) * (int64_t)sizeof *table);
    for (int trial = 0; trial < 60; trial++) {
        const int z = random_below(seed, grid.frames);
        const struct window box = window_around(grid, random_below(seed, grid.columns),
                                                random_below(seed, grid.rows), trial, trial / 2);
        struct moments slow = {0, 0};
        for (int y = box.top; y <= box.bottom; y++) {
            for (int x = box.left; x <= box.right; x++) {
                const uint64_t level = levels[grid_place(grid, x, y, z)];
                slow = (struct moments){slow.sum + level, slow.squares + level * level};
            }
        }
        assert_int_equal(integral_over(table, grid, box, z).sum, slow.sum);
        assert_int_equal(integral_over(table, grid, box, z).squares, slow.squares);
    }
    device_release(device, made, integral_elements(grid) * (int64_t)sizeof *made);
    free(levels);
}

static void any_box_is_exact(void **state) {
    (void)state;
    uint64_t seed = 1;
    check_boxes((struct grid){1, 1, 1}, &seed);
    check_boxes((struct grid){64, 16, 2}, &seed);
    for (int trial = 0; trial < 25; trial++)
        check_boxes((struct grid){1 + random_below(&seed, 300), 1 + random_below(&seed, 70),
                                  1 + random_below(&seed, 5)},
                    &seed);
}

static void a_frame_of_8192_squared_does_not_overflow(void **state) {
    (void)state;
    const struct grid grid = {8192, 8192, 1};
    const uint64_t top = INTEGRAL_TOP_LEVEL;
    uint32_t *levels = calloc((size_t)grid_size(grid), sizeof *levels);
    for (int64_t i = 0; i < grid_size(grid); i++)
        levels[i] = INTEGRAL_TOP_LEVEL;
    struct moments *made = integrate(levels, grid);
    const struct moments *all = on_host(made + grid_size(grid) - 1, sizeof *all);
    assert_int_equal(all->sum, top << 26);
    assert_int_equal(all->squares % (1 << 26), 0);
    assert_int_equal(all->squares >> 26, top * top);
    device_release(device, made, integral_elements(grid) * (int64_t)sizeof *made);
    free(levels);
}

static void checksums_see_any_changed_bit(void **state) {
    (void)state;
    enum { COLUMNS = 37, ROWS = 5, FRAMES = 1100 };
    static unsigned char voxels[FRAMES * ROWS * COLUMNS * 4];
    uint64_t sums[FRAMES];
    uint64_t seed = 2;
    for (size_t i = 0; i < sizeof voxels; i++)
        voxels[i] = (unsigned char)random_below(&seed, 256);
    void *frames = to_device(voxels, sizeof voxels);
    const enum sample_type types[] = {SAMPLE_UINT8, SAMPLE_UINT16, SAMPLE_FLOAT32};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const int bytes = (int)sample_bytes(types[i]);
        const struct array stack =
            array_dense(frames, types[i], box_of_size(FRAMES, ROWS, COLUMNS));
        assert_int_equal(passes->begin(device), STATUS_OK);
        assert_int_equal(device_checksum(device, stack, sums), STATUS_OK);
        finish();
        for (int z = 0; z < FRAMES; z++) {
            unsigned char *frame = voxels + z * ROWS * COLUMNS * bytes;
            const int bit = random_below(&seed, ROWS * COLUMNS * bytes * 8);
            assert_int_equal(checksum_of(frame, ROWS * COLUMNS, bytes), sums[z]);
            frame[bit / 8] ^= 1 << bit % 8;
            assert_int_not_equal(checksum_of(frame, ROWS * COLUMNS, bytes), sums[z]);
            frame[bit / 8] ^= 1 << bit % 8;
        }
    }
    device_release(device, frames, sizeof voxels);
}

static void a_copy_fills_its_box_and_nothing_else(void **state) {
    (void)state;
    enum { FRAMES = 4, ROWS = 6, COLUMNS = 9, SIZE = FRAMES * ROWS * COLUMNS };
    uint16_t numbers[SIZE];
    const uint16_t zeros[SIZE] = {0};
    for (int i = 0; i < SIZE; i++)
        numbers[i] = (uint16_t)(i + 1);
    const struct box all = box_of_size(FRAMES, ROWS, COLUMNS);
    const struct box some = {.frames = {1, 3}, .rows = {2, 5}, .columns = {3, 7}};
    const struct array target = array_dense(to_device(zeros, sizeof zeros), SAMPLE_UINT16, all);
    assert_int_equal(passes->begin(device), STATUS_OK);
    device_copy(device, target, array_part(array_dense(numbers, SAMPLE_UINT16, all), some));
    finish();
    const uint16_t *copied = on_host(target.data, sizeof zeros);
    for (int i = 0; i < SIZE; i++) {
        const int frame = i / COLUMNS / ROWS;
        const int row = i / COLUMNS % ROWS;
        const int column = i % COLUMNS;
        const bool is_inside =
            frame >= 1 && frame < 3 && row >= 2 && row < 5 && column >= 3 && column < 7;
        assert_int_equal(copied[i], is_inside ? i + 1 : 0);
    }
    device_release(device, target.data, sizeof zeros);
}

int main(int count, char **words) {
    open_device(count, words);
    passes = device->backend->passes;
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_box_is_exact),
                                       cmocka_unit_test(a_frame_of_8192_squared_does_not_overflow),
                                       cmocka_unit_test(checksums_see_any_changed_bit),
                                       cmocka_unit_test(a_copy_fills_its_box_and_nothing_else)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failed;
}
