/* What must hold of the STAR, MRC and NumPy parsers for any bytes. The fuzzer and the unit tests
 * share it.
 */
#ifndef TESTS_FUZZ_PARSERS_H
#define TESTS_FUZZ_PARSERS_H

#include "io/frames/mrc.h"
#include "io/particles/npy.h"
#include "io/text/star_read.h"
#include "io/text/star_write.h"

#include <stdlib.h>
#include <string.h>

static inline status parse_copy(const void *data, size_t length, struct tables *tables) {
    char *text = calloc(length + 1, 1);
    return star_parse(memcpy(text, data, length), length, "input", tables);
}

static inline bool same_cells(const struct table *a, const struct table *b) {
    bool same =
        a->rows == b->rows && a->column_count == b->column_count && strcmp(a->name, b->name) == 0;
    for (int i = 0; i < a->column_count && same; i++) {
        same = strcmp(a->columns[i].name, b->columns[i].name) == 0;
        for (int64_t row = 0; row < a->rows && same; row++)
            same = strcmp(a->columns[i].texts[row], b->columns[i].texts[row]) == 0;
    }
    return same;
}

static inline bool lists_survive(const struct table *table) {
    double values[3];
    bool good = true;
    for (int i = 0; i < table->column_count; i++)
        for (int64_t row = 0; row < table->rows; row++)
            good &= star_parse_list(table->columns[i].texts[row], 3, values) <= 3;
    return good;
}

/* Tables that were read and can be written must read back the same. */
static inline bool star_survives(const void *data, size_t length) {
    struct tables first = {0};
    struct tables second = {0};
    char *text = NULL;
    bool good = true;
    if (!parse_copy(data, length, &first) && !star_format(&first, &text, &length)) {
        good = !parse_copy(text, length, &second) && first.count == second.count;
        for (int i = 0; i < first.count && good; i++)
            good = same_cells(first.list[i], second.list[i]) && lists_survive(first.list[i]);
    }
    free(text);
    tables_free(&first);
    tables_free(&second);
    return good;
}

/* A header that is accepted describes only bytes that the file has. The file's length comes first.
 */
static inline bool mrc_survives(const void *data, size_t length) {
    unsigned char bytes[8 + MRC_HEADER_BYTES] = {0};
    memcpy(bytes, data, length < sizeof bytes ? length : sizeof bytes);
    int64_t file_bytes;
    memcpy(&file_bytes, bytes, sizeof file_bytes);
    file_bytes &= INT64_MAX;
    struct mrc mrc;
    return mrc_parse(bytes + 8, file_bytes, "input", &mrc) ||
           (mrc.sections > 0 &&
            mrc.offset + mrc.columns * mrc.rows * mrc.sections * sample_bytes(mrc.type) <=
                file_bytes);
}

/* Every element of a table that is accepted lies in the file, and can be read. */
static inline bool npy_survives(const void *data, size_t length) {
    char *bytes = memcpy(malloc(length + !length), data, length);
    struct npy_table table;
    const bool is_read = !npy_parse(bytes, (int64_t)length, "input", &table);
    bool good =
        !is_read || (const char *)table.records + table.rows * table.record_bytes <= bytes + length;
    for (int i = 0; is_read && good && table.rows > 0 && i < table.field_count; i++) {
        const struct npy_field *field = &table.fields[i];
        good =
            field->count > 0 && field->offset + field->count * field->bytes <= table.record_bytes;
        char *text = malloc((size_t)field->bytes + 1);
        if (npy_is_text(field))
            npy_text(&table, field, table.rows - 1, text);
        if (npy_is_number(field))
            npy_number(&table, field, table.rows - 1, field->count - 1);
        free(text);
    }
    npy_free(&table);
    return good;
}

#endif
