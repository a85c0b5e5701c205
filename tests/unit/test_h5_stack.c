/* Stacks over HDF5 datasets must give what the library itself reads. */
#include "io/frames/stack_read.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_stack.h"
#include "io/hdf5/h5_write.h"
#include "support/stack_check.h"

#include <stdio.h>

static const char path[] = "test_h5_stack.h5";
static const hsize_t shape[3] = {FRAMES, ROWS, COLUMNS};

static hid_t new_file(void) {
    return H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
}

/* With random values. Closes the properties. */
static void write_dataset(hid_t file, const char *name, hid_t type, int rank,
                          const hsize_t *lengths, hid_t properties, uint64_t *seed) {
    uint16_t values[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        values[i] = (uint16_t)random_below(seed, 30000);
    const hid_t space = H5Screate_simple(rank, lengths, NULL);
    const hid_t dataset = h5_create_dataset(file, name, type, space, properties);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_UINT16, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    h5_close(dataset);
    h5_close(space);
    h5_close(properties);
}

/* Closes the new file, and opens its dataset "frames" as a stack. */
static void reopen(hid_t file, bool folds, struct stack *stack) {
    assert_true(H5Fclose(file) >= 0);
    assert_ok(h5_open_file(path, &file));
    assert_ok(stack_open_with_holes(file, path, "frames", folds, stack));
    h5_close(file);
}

static void check_against_library(struct stack *stack, uint64_t *seed) {
    static _Alignas(double) char expected[MOST_BYTES];
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "frames", H5P_DEFAULT);
    const hid_t type = h5_type_of(stack->type);
    assert_true(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, expected) >= 0);
    h5_close(type);
    h5_close(dataset);
    h5_close(file);
    check_and_close(stack, expected, seed);
    remove(path);
}

static hid_t chunked(enum codec codec, int rank, const hsize_t *lengths, uint64_t *seed) {
    hsize_t chunk[4];
    for (int axis = 0; axis < rank; axis++)
        chunk[axis] = random_below(seed, 3) == 0
                          ? lengths[axis]
                          : 1 + (hsize_t)random_below(seed, (int)lengths[axis]);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, rank, chunk);
    if (codec == CODEC_SHUFFLE_DEFLATE)
        H5Pset_shuffle(properties);
    if (codec == CODEC_DEFLATE || codec == CODEC_SHUFFLE_DEFLATE)
        H5Pset_deflate(properties, 1);
    if (codec == CODEC_LIBRARY)
        H5Pset_fletcher32(properties);
    return properties;
}

static hid_t random_type(uint64_t *seed) {
    const hid_t types[] = {H5T_STD_U16LE, H5T_STD_U16BE, H5T_STD_I32BE, H5T_IEEE_F32LE,
                           H5T_IEEE_F64BE};
    return types[random_below(seed, COUNT_OF(types))];
}

static void contiguous_datasets(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 8; trial++) {
        const int rank = 2 + trial % 2;
        const hid_t file = new_file();
        write_dataset(file, "frames", random_type(&seed), rank, shape + 3 - rank, H5P_DEFAULT,
                      &seed);
        struct stack stack;
        reopen(file, false, &stack);
        assert_int_equal(stack_codec(&stack), CODEC_NONE);
        check_against_library(&stack, &seed);
    }
}

static void chunked_datasets(void **state) {
    (void)state;
    static const enum codec codecs[] = {CODEC_NONE, CODEC_DEFLATE, CODEC_SHUFFLE_DEFLATE,
                                        CODEC_LIBRARY};
    uint64_t seed = 2;
    for (int trial = 0; trial < 20; trial++) {
        const enum codec codec = codecs[trial % 4];
        const hid_t file = new_file();
        const hid_t type = random_type(&seed);
        write_dataset(file, "frames", type, 3, shape, chunked(codec, 3, shape, &seed), &seed);
        struct stack stack;
        reopen(file, false, &stack);
        assert_int_equal(stack_codec(&stack), codec);
        check_against_library(&stack, &seed);
    }
}

static void series_are_folded(void **state) {
    (void)state;
    static const hsize_t lengths[4] = {2, FRAMES / 2, ROWS, COLUMNS};
    uint64_t seed = 3;
    for (int trial = 0; trial < 12; trial++) {
        const int rank = 3 + trial % 2;
        const hid_t file = new_file();
        const hid_t properties =
            trial < 2 ? H5P_DEFAULT : chunked(CODEC_DEFLATE, rank, lengths, &seed);
        write_dataset(file, "frames", H5T_STD_U16LE, rank, lengths, properties, &seed);
        struct stack stack;
        reopen(file, true, &stack);
        assert_int_equal(stack_length(&stack, AXIS_FRAME), FRAMES);
        assert_int_equal(stack_length(&stack, AXIS_COLUMN), lengths[rank - 1]);
        check_against_library(&stack, &seed);
    }
}

static void a_frame_that_lacks_a_chunk_is_unwritten(void **state) {
    (void)state;
    const hid_t file = new_file();
    const hid_t space = H5Screate_simple(3, shape, NULL);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, 3, (hsize_t[]){1, 4, COLUMNS});
    const hid_t dataset = h5_create_dataset(file, "frames", H5T_STD_U8LE, space, properties);
    char values[PIXELS] = {0};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){4, 4, 0}, NULL,
                        (hsize_t[]){1, ROWS - 4, COLUMNS}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_XOR, (hsize_t[3]){0}, NULL, shape, NULL);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_UINT8, space, space, H5P_DEFAULT, values) >= 0);
    h5_close(dataset);
    h5_close(properties);
    h5_close(space);
    struct stack stack;
    reopen(file, false, &stack);
    assert_int_equal(stack_first_unwritten(&stack, &(struct picks){.count = FRAMES}), 4);
    struct reader reader = {0};
    assert_ok(stack_read_box(&stack, box_of_size(FRAMES, 4, COLUMNS), &reader, values));
    assert_int_equal(stack_read_box(&stack, box_of_size(FRAMES, 5, COLUMNS), &reader, values),
                     STATUS_BAD_INPUT);
    reader_free(&reader);
    stack_close(&stack);
    remove(path);
}

/* Every `step`-th of these columns, from the same rows and frames of a source, `shift` further on.
 */
struct strip {
    const char *source;
    struct range columns;
    int64_t step, shift;
};

static hid_t select_strip(const struct strip *strip, int64_t shift) {
    const hid_t space = H5Screate_simple(3, shape, NULL);
    const hsize_t start[3] = {0, 0, (hsize_t)(strip->columns.start + shift)};
    const hsize_t stride[3] = {1, 1, (hsize_t)strip->step};
    const hsize_t count[3] = {FRAMES, ROWS,
                              (hsize_t)divide_up(range_length(strip->columns), strip->step)};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, NULL);
    return space;
}

static void write_virtual(hid_t file, const char *name, const struct strip *strips, int count,
                          uint16_t fill) {
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_value(properties, H5T_NATIVE_UINT16, &fill);
    for (int i = 0; i < count; i++) {
        const hid_t to = select_strip(&strips[i], 0);
        const hid_t from = select_strip(&strips[i], strips[i].shift);
        assert_true(H5Pset_virtual(properties, to, ".", strips[i].source, from) >= 0);
        h5_close(from);
        h5_close(to);
    }
    const hid_t space = H5Screate_simple(3, shape, NULL);
    h5_close(h5_create_dataset(file, name, H5T_STD_U16LE, space, properties));
    h5_close(space);
    h5_close(properties);
}

/* With three sources: plain, compressed, and of another type. */
static hid_t file_of_sources(uint64_t *seed) {
    const hid_t file = new_file();
    write_dataset(file, "plain", H5T_STD_U16BE, 3, shape, H5P_DEFAULT, seed);
    write_dataset(file, "packed", H5T_STD_U16LE, 3, shape, chunked(CODEC_DEFLATE, 3, shape, seed),
                  seed);
    write_dataset(file, "wide", H5T_STD_I32LE, 3, shape, H5P_DEFAULT, seed);
    return file;
}

static int64_t unmapped_columns(const struct stack *stack) {
    int64_t pixels = 0;
    for (int64_t i = 0; i < stack->gap_count; i++)
        pixels += box_size(stack->gaps[i].box);
    return pixels / FRAMES / ROWS;
}

static void nested_virtual_datasets_with_gaps(void **state) {
    (void)state;
    uint64_t seed = 4;
    const struct strip inner[] = {{.source = "packed", .columns = {0, 9}, .step = 1, .shift = 5},
                                  {.source = "plain", .columns = {11, 30}, .step = 1, .shift = -7}};
    const struct strip outer[] = {
        {.source = "wide", .columns = {0, 6}, .step = 1, .shift = 2},
        {.source = "inner", .columns = {9, COLUMNS}, .step = 1, .shift = -8}};
    const hid_t file = file_of_sources(&seed);
    write_virtual(file, "inner", inner, COUNT_OF(inner), 1000);
    write_virtual(file, "frames", outer, COUNT_OF(outer), 2000);
    struct stack stack;
    reopen(file, false, &stack);
    assert_int_equal(stack.source_count, 3);
    /* The outer one's 6:9, and the inner one's 9:11 and 30:33. */
    assert_int_equal(unmapped_columns(&stack), 3 + 2 + 3);
    check_against_library(&stack, &seed);
}

static void more_sources_than_are_held_open(void **state) {
    (void)state;
    uint64_t seed = 5;
    static const char *const names[] = {"plain", "packed", "wide"};
    struct strip strips[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        strips[i] = (struct strip){
            .source = names[i % 3], .columns = {i, i + 1}, .step = 1, .shift = COLUMNS - 1 - 2 * i};
    const hid_t file = file_of_sources(&seed);
    write_virtual(file, "frames", strips, COLUMNS, 0);
    struct stack stack;
    reopen(file, false, &stack);
    assert_true(stack.source_count > STACK_MOST_HELD_SOURCES);
    assert_int_equal(stack.gap_count, 0);
    check_against_library(&stack, &seed);
}

static void interleaved_sources_with_gaps(void **state) {
    (void)state;
    uint64_t seed = 6;
    const struct strip strips[] = {{.source = "plain", .columns = {0, COLUMNS}, .step = 2},
                                   {.source = "packed", .columns = {1, 30}, .step = 2}};
    const hid_t file = file_of_sources(&seed);
    write_virtual(file, "frames", strips, COUNT_OF(strips), 1000);
    struct stack stack;
    reopen(file, false, &stack);
    assert_int_equal(stack_codec(&stack), CODEC_LIBRARY);
    /* The odd ones from 31 to 39. */
    assert_int_equal(unmapped_columns(&stack), 5);
    check_against_library(&stack, &seed);
}

int main(void) {
    h5_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contiguous_datasets),
        cmocka_unit_test(chunked_datasets),
        cmocka_unit_test(series_are_folded),
        cmocka_unit_test(a_frame_that_lacks_a_chunk_is_unwritten),
        cmocka_unit_test(nested_virtual_datasets_with_gaps),
        cmocka_unit_test(more_sources_than_are_held_open),
        cmocka_unit_test(interleaved_sources_with_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
