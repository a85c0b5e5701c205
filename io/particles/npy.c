#include "io/particles/npy.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sample.h"
#include "core/table.h"
#include "io/file/files.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

static const int64_t longest_record = 16 * MEBIBYTE;

/* The header is a Python dictionary:
 * {'descr': [('uid', '<u8'), ('pose', '<f4', (3,))], 'fortran_order': False, 'shape': (9,), } */
struct header {
    const char *next, *end;
};

static void skip_spaces(struct header *header) {
    while (header->next < header->end && isspace((unsigned char)*header->next))
        header->next++;
}

static bool take(struct header *header, const char *word) {
    skip_spaces(header);
    const int64_t length = (int64_t)strlen(word);
    if (header->end - header->next < length || memcmp(header->next, word, (size_t)length) != 0)
        return false;
    header->next += length;
    return true;
}

/* Python 2 puts a u before a text. */
static bool take_text(struct header *header, char *text, size_t size) {
    take(header, "u");
    if (!take(header, "'") && !take(header, "\""))
        return false;
    const char *close =
        memchr(header->next, header->next[-1], (size_t)(header->end - header->next));
    if (!close || (size_t)(close - header->next) >= size)
        return false;
    memcpy(text, header->next, (size_t)(close - header->next));
    text[close - header->next] = '\0';
    header->next = close + 1;
    return true;
}

/* Python 2 puts an L after a number. */
static bool take_count(struct header *header, int64_t *count) {
    skip_spaces(header);
    const char *first = header->next;
    for (*count = 0; header->next < header->end && header->next - first < 15 &&
                     isdigit((unsigned char)*header->next);)
        *count = 10 * *count + (*header->next++ - '0');
    if (header->next == first)
        return false;
    take(header, "L");
    return true;
}

/* Gives the number of elements. */
static bool take_shape(struct header *header, int64_t *count) {
    *count = 1;
    if (!take(header, "("))
        return false;
    for (int64_t length = 0; take_count(header, &length); take(header, ","))
        *count = checked_product(*count, length);
    return take(header, ")");
}

static bool has_usual_width(const struct npy_field *number) {
    if (number->bytes == 1)
        return number->kind != 'f';
    return number->bytes == 2 || number->bytes == 4 || number->bytes == 8;
}

/* As '<f4' or '|S89'. */
static bool set_type(const char *type, struct npy_field *field) {
    if (strlen(type) < 3 || !strchr("<>|=", type[0]) || !strchr("fiubSUV", type[1]))
        return false;
    if (!text_to_integer(type + 2, &field->bytes) || field->bytes < 0 ||
        field->bytes > longest_record)
        return false;
    field->is_big_endian = type[0] == '>';
    field->kind = type[1];
    if (field->kind == 'U')
        field->bytes *= 4;
    return !npy_is_number(field) || has_usual_width(field);
}

static status fail_header(void) {
    return fail_input("its NumPy header is damaged");
}

static status take_field(struct header *header, struct npy_table *table) {
    if (table->field_count == TABLE_MOST_COLUMNS)
        return fail_input("it has over %d fields", TABLE_MOST_COLUMNS);
    struct npy_field *field = &table->fields[table->field_count];
    *field = (struct npy_field){.offset = table->record_bytes, .count = 1};
    char type[32];
    if (!take_text(header, field->name, sizeof field->name) || !take(header, ",") ||
        !take_text(header, type, sizeof type))
        return fail_header();
    if (strchr(type, 'O'))
        return fail_input("its field %s holds pickled Python objects; save it with cryoSPARC's "
                          "tools, or as fixed-length bytes",
                          field->name);
    if (!set_type(type, field))
        return fail_input("its field %s has the type %s, which is neither a number nor a text",
                          field->name, type);
    if ((take(header, ",") && !take_shape(header, &field->count)) || !take(header, ")"))
        return fail_header();
    const int64_t bytes = checked_product(field->count, field->bytes);
    if (bytes > longest_record - table->record_bytes)
        return fail_input("its rows are longer than %s", text_from_bytes(longest_record).text);
    table->record_bytes += bytes;
    table->field_count += bytes > 0;
    return STATUS_OK;
}

static status take_fields(struct header *header, struct npy_table *table) {
    if (!take(header, "["))
        return fail_input("it is a NumPy array without named fields, and so no table");
    status result = STATUS_OK;
    for (; !result && take(header, "("); take(header, ","))
        result = take_field(header, table);
    if (!result && !take(header, "]"))
        return fail_header();
    return result;
}

static status take_entry(struct header *header, struct npy_table *table) {
    char key[32];
    if (!take_text(header, key, sizeof key) || !take(header, ":"))
        return fail_header();
    if (strcmp(key, "descr") == 0)
        return take_fields(header, table);
    if (strcmp(key, "shape") == 0)
        return take_shape(header, &table->rows) ? STATUS_OK : fail_header();
    return take(header, "False") || take(header, "True") ? STATUS_OK : fail_header();
}

static uint64_t load_bits(const unsigned char *bytes, int64_t count, bool is_big_endian) {
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++)
        bits = bits << 8 | bytes[is_big_endian ? i : count - 1 - i];
    return bits;
}

/* The magic, two bytes of version, the header's length, and the header. */
static status parse_file(int64_t length, struct npy_table *table) {
    const unsigned char *bytes = (const unsigned char *)table->storage;
    if (length < 12 || memcmp(bytes, NPY_MAGIC, strlen(NPY_MAGIC)) != 0)
        return fail_input("it does not begin as a NumPy file does");
    if (bytes[6] < 1 || bytes[6] > 3)
        return fail_header();
    const int64_t start = bytes[6] == 1 ? 10 : 12;
    const int64_t stop = start + (int64_t)load_bits(bytes + 8, start - 8, false);
    if (stop > length)
        return fail_input("it is cut short within its header");
    struct header header = {.next = table->storage + start, .end = table->storage + stop};
    status result = take(&header, "{") ? STATUS_OK : fail_header();
    for (; !result && !take(&header, "}"); take(&header, ","))
        result = take_entry(&header, table);
    if (result)
        return result;
    if (table->rows < 0 || table->field_count == 0)
        return fail_header();
    if (table->rows > (length - stop) / table->record_bytes)
        return fail_input("it is cut short: it has %lld of its %lld rows",
                          (long long)((length - stop) / table->record_bytes),
                          (long long)table->rows);
    table->records = bytes + stop;
    return STATUS_OK;
}

status npy_parse(char *bytes, int64_t length, const char *path, struct npy_table *table) {
    *table = (struct npy_table){.fields = memory_zeroed(TABLE_MOST_COLUMNS, sizeof *table->fields),
                                .rows = -1};
    table->storage = bytes;
    if (!table->fields)
        return fail_memory("a table");
    const status result = parse_file(length, table);
    return result ? fail_as(result, "%s cannot be read: %s", path, status_message()) : STATUS_OK;
}

status npy_read(const char *path, struct npy_table *table) {
    *table = (struct npy_table){0};
    int64_t length = 0;
    const status result = file_read_whole(path, &table->storage, &length);
    return result ? result : npy_parse(table->storage, length, path, table);
}

void npy_free(struct npy_table *table) {
    free(table->fields);
    free(table->storage);
    *table = (struct npy_table){0};
}

const struct npy_field *npy_find(const struct npy_table *table, const char *name) {
    for (int i = 0; i < table->field_count; i++)
        if (strcmp(table->fields[i].name, name) == 0)
            return &table->fields[i];
    return NULL;
}

static const unsigned char *place_of(const struct npy_table *table, const struct npy_field *field,
                                     int64_t row, int64_t element) {
    assert(row >= 0 && row < table->rows && element >= 0 && element < field->count);
    return table->records + row * table->record_bytes + field->offset + element * field->bytes;
}

uint64_t npy_bits(const struct npy_table *table, const struct npy_field *field, int64_t row) {
    assert(npy_is_number(field));
    return load_bits(place_of(table, field, row, 0), field->bytes, field->is_big_endian);
}

double npy_number(const struct npy_table *table, const struct npy_field *field, int64_t row,
                  int64_t element) {
    assert(npy_is_number(field));
    const uint64_t bits =
        load_bits(place_of(table, field, row, element), field->bytes, field->is_big_endian);
    if (field->kind == 'i') {
        const uint64_t sign = (uint64_t)1 << (8 * field->bytes - 1);
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    if (field->kind != 'f')
        return (double)bits;
    if (field->bytes == 2)
        return half_to_float((uint16_t)bits);
    if (field->bytes == 4)
        return float_from_bits((uint32_t)bits);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void npy_text(const struct npy_table *table, const struct npy_field *field, int64_t row,
              char *text) {
    assert(npy_is_text(field));
    const unsigned char *letters = place_of(table, field, row, 0);
    if (field->kind == 'S') {
        memcpy(text, letters, (size_t)field->bytes);
        text[field->bytes] = '\0';
        return;
    }
    for (int64_t i = 0; i < field->bytes / 4; i++) {
        const uint64_t letter = load_bits(letters + 4 * i, 4, field->is_big_endian);
        text[i] = (char)(letter < 128 ? letter : '?');
    }
    text[field->bytes / 4] = '\0';
}
