#include "core/table.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void empty_column(struct column *column) {
    free((void *)column->texts);
    free(column->numbers);
    free(column->storage);
    *column = (struct column){.name = column->name};
}

struct table *tables_add(struct tables *tables, const char *name, int64_t rows) {
    if (tables->count == MOST_TABLES || rows > TABLE_MOST_ROWS) {
        status_set_message("there are over %d tables, or over %lld rows", MOST_TABLES,
                           (long long)TABLE_MOST_ROWS);
        return NULL;
    }
    struct table *table = memory_zeroed(1, sizeof *table);
    char *copy = strdup(name);
    if (!table || !copy) {
        free(table);
        free(copy);
        status_set_message("out of memory for a table");
        return NULL;
    }
    *table = (struct table){.name = copy, .rows = rows};
    return tables->list[tables->count++] = table;
}

static int column_index(const struct table *table, const char *name) {
    for (int i = 0; table && i < table->column_count; i++)
        if (strcasecmp(table->columns[i].name, name) == 0)
            return i;
    return -1;
}

struct column *table_set(struct table *table, const char *name) {
    const int index = column_index(table, name);
    if (index >= 0) {
        empty_column(&table->columns[index]);
        return &table->columns[index];
    }
    if (table->column_count == TABLE_MOST_COLUMNS) {
        status_set_message("a table has over %d columns", TABLE_MOST_COLUMNS);
        return NULL;
    }
    struct column *columns =
        realloc(table->columns, (size_t)(table->column_count + 1) * sizeof *columns);
    if (columns)
        table->columns = columns;
    char *copy = columns ? strdup(name) : NULL;
    if (!copy) {
        status_set_message("out of memory for a table");
        return NULL;
    }
    columns[table->column_count] = (struct column){.name = copy};
    return &columns[table->column_count++];
}

double *table_set_numbers(struct table *table, const char *name) {
    struct column *column = table_set(table, name);
    if (!column)
        return NULL;
    column->numbers = memory_zeroed(table->rows, sizeof(double));
    if (!column->numbers)
        status_set_message("out of memory for the column %s", name);
    return column->numbers;
}

bool table_fill(struct table *table, const char *name, double value) {
    double *column = table_set_numbers(table, name);
    for (int64_t row = 0; row < table->rows && column; row++)
        column[row] = value;
    return column != NULL;
}

bool table_scale(struct table *table, const char *name, double factor) {
    const struct column *old = table_find(table, name);
    if (!old)
        return true;
    double *values = memory_zeroed(table->rows, sizeof *values);
    if (!values)
        return !fail_memory("a column");
    bool has_numbers = true;
    for (int64_t row = 0; row < table->rows && has_numbers; row++)
        has_numbers = column_number(old, row, &values[row]);
    double *scaled = has_numbers ? table_set_numbers(table, name) : NULL;
    for (int64_t row = 0; row < table->rows && scaled; row++)
        scaled[row] = round(1e6 * factor * values[row]) / 1e6;
    free(values);
    return scaled || !has_numbers;
}

char *table_set_texts(struct table *table, const char *name, int64_t width) {
    assert(width >= 1);
    struct column *column = table_set(table, name);
    if (!column)
        return NULL;
    column->texts = memory_zeroed(table->rows, sizeof(char *));
    column->storage = column->texts ? memory_zeroed(table->rows, (size_t)width) : NULL;
    if (!column->storage)
        status_set_message("out of memory for the column %s", name);
    for (int64_t row = 0; row < table->rows && column->storage; row++)
        column->texts[row] = column->storage + row * width;
    return column->storage;
}

bool table_copy_texts(struct table *table, const char *from, const char *to) {
    const int source = column_index(table, from);
    if (source < 0 || !table->columns[source].texts || source == column_index(table, to))
        return false;
    int64_t width = 1;
    for (int64_t row = 0; row < table->rows; row++)
        width = larger(width, (int64_t)strlen(table->columns[source].texts[row]) + 1);
    char *copies = table_set_texts(table, to, width);
    for (int64_t row = 0; row < table->rows && copies; row++)
        snprintf(copies + row * width, (size_t)width, "%s", table->columns[source].texts[row]);
    return copies != NULL;
}

void table_remove(struct table *table, const char *name) {
    const int index = column_index(table, name);
    if (index < 0)
        return;
    struct column *column = &table->columns[index];
    empty_column(column);
    free(column->name);
    table->column_count--;
    memmove(column, column + 1, (size_t)(table->column_count - index) * sizeof *column);
}

void tables_free(struct tables *tables) {
    while (tables->count > 0) {
        struct table *table = tables->list[--tables->count];
        for (int i = 0; i < table->column_count; i++) {
            empty_column(&table->columns[i]);
            free(table->columns[i].name);
        }
        free(table->columns);
        free(table->name);
        free(table);
    }
    free(tables->storage);
    tables->storage = NULL;
}

struct table *tables_find(const struct tables *tables, const char *name) {
    for (int i = 0; i < tables->count; i++)
        if (strcasecmp(tables->list[i]->name, name) == 0)
            return tables->list[i];
    return NULL;
}

const struct column *table_find(const struct table *table, const char *name) {
    const int index = column_index(table, name);
    return index < 0 ? NULL : &table->columns[index];
}

bool column_number(const struct column *column, int64_t row, double *value) {
    if (column->texts)
        return text_to_real(column->texts[row], value);
    *value = column->numbers[row];
    return isfinite(*value);
}

const char *column_text(const struct column *column, int64_t row, struct phrase *spare) {
    assert(row >= 0);
    if (column->texts)
        return column->texts[row];
    /* Most numbers have a few decimals, and printing those as integers is many times quicker. */
    const double value = column->numbers[row];
    const double millionths = round(1e6 * value);
    if (!(fabs(value) < 1e8) || millionths / 1e6 != value) {
        snprintf(spare->text, sizeof spare->text, "%.17g", value);
        return spare->text;
    }
    int64_t digits = (int64_t)fabs(millionths);
    int decimals = 6;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char *first = spare->text + sizeof spare->text - 1;
    *first = '\0';
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals > 0)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    if (value < 0)
        *--first = '-';
    return first;
}
