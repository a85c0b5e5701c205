/* The STAR, MRC and NumPy parsers, on awkward inputs and on seeded damage. */
#include "../fuzz/parsers.h"
#include "support/unit.h"

static const char sample[] =
    "\xef\xbb\xbf# a comment\r\ndata_general\r\n_title 'it's mine' # note\r\n_late\r\n7\r\n"
    "data_particles\nloop_\n_name #1\n_vector\n_blank\n"
    "data_1.mrc [1, 2]\t''\n\"two words\" [3] x#y\n";

static void star_syntax(void **state) {
    (void)state;
    struct tables tables = {0};
    assert_int_equal(parse_copy(sample, strlen(sample), &tables), STATUS_OK);
    const struct table *general = tables_find(&tables, "general");
    const struct table *particles = tables_find(&tables, "particles");
    assert_string_equal(table_find(general, "title")->texts[0], "it's mine");
    assert_string_equal(table_find(general, "late")->texts[0], "7");
    const char *const cells[] = {"data_1.mrc", "[1, 2]", "", "two words", "[3]", "x#y"};
    assert_int_equal(particles->rows, 2);
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        assert_string_equal(particles->columns[i % 3].texts[i / 3], cells[i]);
    tables_free(&tables);
}

static void star_errors_name_the_line(void **state) {
    (void)state;
    const char *const texts[] = {"data_\nloop_\n_a\n_b\n1\n", "data_\nloop_\n_a\n_b\n_a\n",
                                 "\n\n\n\nloop_\n", "data_\n_a 1\n\n\nstray\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct tables tables = {0};
        assert_int_equal(parse_copy(texts[i], strlen(texts[i]), &tables), STATUS_BAD_INPUT);
        assert_non_null(strstr(status_message(), "line 5"));
        tables_free(&tables);
    }
}

static void damaged_star_reads_back_or_is_refused(void **state) {
    (void)state;
    static const char letters[] = "_#'\"[] \t\n\r;adl1";
    uint64_t seed = 5;
    for (int trial = 0; trial < 20000; trial++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof sample);
        for (int i = 0; i <= trial % 5; i++)
            text[random_below(&seed, sizeof text - 1)] =
                letters[random_below(&seed, sizeof letters - 1)];
        assert_true(star_survives(text, (size_t)random_below(&seed, sizeof text)));
    }
}

static void damaged_mrc_header_never_points_past_the_file(void **state) {
    (void)state;
    static const int32_t extremes[] = {0, -1, 1, 12, 65535, INT32_MAX, INT32_MIN, 1 << 24};
    static const size_t words[] = {0, 1, 2, 3, 7, 10, 23};
    uint64_t seed = 6;
    for (int trial = 0; trial < 20000; trial++) {
        unsigned char bytes[8 + MRC_HEADER_BYTES];
        const int64_t length = (int64_t)1 << random_below(&seed, 63);
        memcpy(bytes, &length, sizeof length);
        mrc_make_header(16, 3, false, 1.5, &(struct mrc_statistics){0}, bytes + 8);
        for (int i = 0; i < trial % 4; i++)
            memcpy(bytes + 8 + 4 * words[random_below(&seed, COUNT_OF(words))],
                   &extremes[random_below(&seed, COUNT_OF(extremes))], 4);
        assert_true(mrc_survives(bytes, sizeof bytes));
    }
}

static const char npy_sample[] =
    "\x93NUMPY\1\0\x66\0{'descr': [('a', '>i2', (2L,)), (u'b', '|S3'), ('', '|V1'), "
    "('c', '<f2')], \"shape\": (1,), }           "
    "\xff\xfe\1\0"
    "abc?\0\xc0";

static void npy_syntax(void **state) {
    (void)state;
    struct npy_table table;
    char *bytes = memcpy(malloc(sizeof npy_sample), npy_sample, sizeof npy_sample);
    assert_int_equal(npy_parse(bytes, sizeof npy_sample - 1, "input", &table), STATUS_OK);
    assert_true(npy_number(&table, npy_find(&table, "a"), 0, 0) == -2);
    assert_true(npy_number(&table, npy_find(&table, "a"), 0, 1) == 256);
    assert_true(npy_number(&table, npy_find(&table, "c"), 0, 0) == -2);
    char text[4];
    npy_text(&table, npy_find(&table, "b"), 0, text);
    assert_string_equal(text, "abc");
    npy_free(&table);
}

static void damaged_npy_header_never_points_past_the_file(void **state) {
    (void)state;
    static const char letters[] = "()[]{},:' 0189-<SUVfiuO";
    uint64_t seed = 8;
    for (int trial = 0; trial < 5000; trial++) {
        char bytes[sizeof npy_sample];
        memcpy(bytes, npy_sample, sizeof bytes);
        for (int i = 0; i <= trial % 3; i++)
            bytes[random_below(&seed, sizeof bytes)] =
                letters[random_below(&seed, sizeof letters - 1)];
        assert_true(npy_survives(bytes, sizeof bytes - (size_t)(trial % 7)));
    }
}

static void numbers_print_exactly(void **state) {
    (void)state;
    uint64_t seed = 7;
    for (int trial = 0; trial < 20000; trial++) {
        const double scale = pow(10, random_below(&seed, 9));
        double value = round((random_unit(&seed) - 0.5) * pow(10, random_below(&seed, 16))) / scale;
        struct phrase spare;
        assert_true(strtod(column_text(&(struct column){.numbers = &value}, 0, &spare), NULL) ==
                    value);
    }
    struct phrase spare;
    assert_string_equal(column_text(&(struct column){.numbers = &(double){-0.05}}, 0, &spare),
                        "-0.05");
    assert_string_equal(column_text(&(struct column){.numbers = &(double){300}}, 0, &spare), "300");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(star_syntax),
        cmocka_unit_test(star_errors_name_the_line),
        cmocka_unit_test(damaged_star_reads_back_or_is_refused),
        cmocka_unit_test(damaged_mrc_header_never_points_past_the_file),
        cmocka_unit_test(npy_syntax),
        cmocka_unit_test(damaged_npy_header_never_points_past_the_file),
        cmocka_unit_test(numbers_print_exactly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
