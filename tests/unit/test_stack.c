/* Stacks over the sources that are not HDF5. */
#include "io/file/files.h"
#include "io/frames/files/frame_files.h"
#include "io/frames/mrc.h"
#include "io/frames/raw_source.h"
#include "io/frames/selection.h"
#include "support/stack_check.h"

#include <stdio.h>
#include <tiffio.h>

static const int64_t shape[3] = {FRAMES, ROWS, COLUMNS};
static const enum sample_type types[] = {SAMPLE_UINT8, SAMPLE_UINT16, SAMPLE_FLOAT32,
                                         SAMPLE_FLOAT64};
static _Alignas(double) char stored[MOST_BYTES];

static void frames_in_memory(void **state) {
    (void)state;
    uint64_t seed = 1;
    random_bytes(&seed, stored);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct stack stack;
        assert_ok(stack_on_memory(stored, shape, types[i], &stack));
        check_and_close(&stack, stored, &seed);
    }
}

static void frames_in_a_scratch_file(void **state) {
    (void)state;
    uint64_t seed = 2;
    random_bytes(&seed, stored);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct frame_source file;
        struct stack stack = {0};
        assert_ok(raw_source_on_scratch_file(".", shape, types[i], &file));
        assert_ok(
            file_write_at(file.descriptor, "scratch", stored, PIXELS * sample_bytes(types[i]), 0));
        assert_ok(stack_add_frames(&stack, &file));
        check_and_close(&stack, stored, &seed);
    }
}

/* Big-endian uint16, after an extended header of 8 bytes. */
static void write_mrc(const char *path, const uint16_t *values) {
    unsigned char header[MRC_HEADER_BYTES + 8] = {
        [3] = COLUMNS, [7] = ROWS, [11] = FRAMES, [15] = 6, [95] = 8};
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fwrite(header, sizeof header, 1, file);
    for (int i = 0; i < PIXELS; i++)
        fwrite((unsigned char[]){values[i] >> 8, values[i] & 255}, 2, 1, file);
    assert_int_equal(fclose(file), 0);
}

static void sections_of_an_mrc_file(void **state) {
    (void)state;
    const char *path = "test_stack.mrc";
    uint64_t seed = 3;
    uint16_t values[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        values[i] = (uint16_t)random_below(&seed, 65536);
    write_mrc(path, values);
    struct mrc mrc;
    assert_ok(mrc_describe(path, &mrc));
    float sections[2 * ROWS * COLUMNS];
    assert_ok(mrc_read(path, &mrc, 3, 2, SAMPLE_FLOAT32, sections));
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        assert_near(sections[i], values[(size_t)3 * ROWS * COLUMNS + i], 0);
    struct frame_source source;
    struct stack stack = {0};
    assert_ok(mrc_source_open(path, &mrc, &source));
    frame_source_let_go(&source);
    assert_ok(stack_add_frames(&stack, &source));
    check_and_close(&stack, values, &seed);
    remove(path);
}

static void write_tiff(const char *path, struct range frames) {
    TIFF *file = TIFFOpen(path, "w");
    assert_non_null(file);
    for (int64_t frame = frames.start; frame < frames.stop; frame++) {
        TIFFSetField(file, TIFFTAG_IMAGEWIDTH, COLUMNS);
        TIFFSetField(file, TIFFTAG_IMAGELENGTH, ROWS);
        TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 16);
        TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, 3);
        for (uint32_t row = 0; row < ROWS; row++)
            TIFFWriteScanline(file, stored + (frame * ROWS + row) * COLUMNS * 2, row, 0);
        assert_true(TIFFWriteDirectory(file));
    }
    TIFFClose(file);
}

static void pages_of_tiff_files(void **state) {
    (void)state;
    uint64_t seed = 4;
    random_bytes(&seed, stored);
    write_tiff("test_stack_9.tif", (struct range){0, 2});
    write_tiff("test_stack_10.tif", (struct range){2, FRAMES});
    struct stack stack;
    struct frame_files files = {0};
    assert_ok(frame_files_list("test_stack_*.tif", &files.names));
    assert_ok(frame_files_describe(&files, true));
    assert_ok(frame_files_stack(&files, true, &stack));
    frame_files_free(&files);
    assert_memory_equal(stack.shape, shape, sizeof shape);
    check_and_close(&stack, stored, &seed);
    remove("test_stack_9.tif");
    remove("test_stack_10.tif");
}

/* A format of the test's own, which counts how often the grain at each corner is read. */
static int decodings[FRAMES][ROWS][COLUMNS];

static status read_grain(const struct frame_source *source, struct box box, struct reader *reader,
                         void *target) {
    (void)reader;
    for (int axis = 0; axis < 3; axis++) {
        assert_int_equal(box_along(box, axis).start % source->grain[axis], 0);
        assert_int_equal(range_length(box_along(box, axis)), source->grain[axis]);
    }
    assert_int_equal(decodings[box.frames.start][box.rows.start][box.columns.start]++, 0);
    char *next = target;
    for (int64_t i = box.frames.start; i < box.frames.stop; i++)
        for (int64_t j = box.rows.start; j < box.rows.stop; j++)
            for (int64_t k = box.columns.start; k < box.columns.stop; k++, next++)
                if (i < FRAMES && j < ROWS && k < COLUMNS)
                    *next = stored[(i * ROWS + j) * COLUMNS + k];
    return STATUS_OK;
}

static void a_format_is_asked_for_each_grain_once(void **state) {
    (void)state;
    static const struct frame_format format = {.read = read_grain};
    uint64_t seed = 5;
    random_bytes(&seed, stored);
    for (int trial = 0; trial < 300; trial++) {
        struct frame_source source = {.format = &format,
                                      .shape = {FRAMES, ROWS, COLUMNS},
                                      .type = SAMPLE_UINT8,
                                      .codec = CODEC_LIBRARY,
                                      .descriptor = -1};
        for (int axis = 0; axis < 3; axis++)
            source.grain[axis] = 1 + random_below(&seed, (int)shape[axis]);
        struct stack stack = {0};
        assert_ok(stack_add_frames(&stack, &source));
        stack.is_mirrored[AXIS_ROW] = trial % 2;
        memset(decodings, 0, sizeof decodings);
        check_random_read(&stack, stored, &seed);
        stack_close(&stack);
    }
}

static void a_selection_numbers_its_frames_and_columns_from_zero(void **state) {
    (void)state;
    uint64_t seed = 6;
    random_bytes(&seed, stored);
    struct stack stack;
    assert_ok(stack_on_memory(stored, shape, SAMPLE_UINT8, &stack));
    const int64_t frames[] = {0, 2, 5};
    const struct selection selection = {.stack = &stack,
                                        .frames = {.list = frames, .count = 3},
                                        .columns = {.start = 10, .count = 20},
                                        .first_row = 100};
    const struct box box = {.frames = {1, 3}, .rows = {104, 105}, .columns = {3, 8}};
    char read[2][5];
    struct reader reader = {0};
    assert_ok(selection_read(&selection, box, &reader, read));
    for (int i = 0; i < 2; i++)
        assert_memory_equal(read[i], stored + (frames[1 + i] * ROWS + 4) * COLUMNS + 13, 5);
    reader_free(&reader);
    stack_close(&stack);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_in_memory),
        cmocka_unit_test(frames_in_a_scratch_file),
        cmocka_unit_test(sections_of_an_mrc_file),
        cmocka_unit_test(pages_of_tiff_files),
        cmocka_unit_test(a_format_is_asked_for_each_grain_once),
        cmocka_unit_test(a_selection_numbers_its_frames_and_columns_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
