#include "io/text/view_list.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/text/number_table.h"
#include "io/text/text_file.h"

enum { VIEW_NUMBERS = 12 };

static status read_table(const char *path, const char *what, struct number_table *table) {
    char *text = NULL;
    *table = (struct number_table){0};
    status result = text_file_read(path, what, &text);
    if (!result)
        result = number_table_parse(text, path, table);
    if (!result && table->rows == 0)
        return fail_input("the %s %s has no line of numbers", what, path);
    return result;
}

static status read_row(const struct number_table *table, int64_t row, double *numbers) {
    const struct table_line *line = number_table_row(table, row);
    for (int64_t i = 0; i < table->columns; i++)
        if (!number_table_value(table, line->cells[i], &numbers[i]))
            return fail_input("%s, line %lld: '%.60s' is not a finite number", table->path,
                              (long long)line->number, line->cells[i]);
    return STATUS_OK;
}

static status take_shifts(const struct number_table *table, struct shift **shifts) {
    if (table->columns > 2)
        return fail_input("%s has %lld numbers in a line, but a shift has 1 or 2", table->path,
                          (long long)table->columns);
    *shifts = memory_zeroed(table->rows, sizeof **shifts);
    status result = *shifts ? STATUS_OK : fail_memory("the shifts");
    for (int64_t i = 0; i < table->rows && !result; i++) {
        double numbers[2] = {0};
        result = read_row(table, i, numbers);
        (*shifts)[i] = (struct shift){.columns = numbers[0], .rows = numbers[1]};
    }
    return result;
}

status shift_list_read(const char *path, struct shift **shifts, int64_t *count) {
    struct number_table table;
    status result = read_table(path, "file of shifts", &table);
    if (!result)
        result = take_shifts(&table, shifts);
    *count = table.rows;
    number_table_free(&table);
    return result;
}

static status take_views(const struct number_table *table, struct view **views) {
    if (table->columns != VIEW_NUMBERS)
        return fail_input("%s has %lld numbers in a line, but a view has 12", table->path,
                          (long long)table->columns);
    *views = memory_zeroed(table->rows, sizeof **views);
    status result = *views ? STATUS_OK : fail_memory("the views");
    for (int64_t i = 0; i < table->rows && !result; i++) {
        double n[VIEW_NUMBERS] = {0};
        result = read_row(table, i, n);
        (*views)[i] = (struct view){.source = vector_of(n[0], n[1], n[2]),
                                    .middle = vector_of(n[3], n[4], n[5]),
                                    .column_step = vector_of(n[6], n[7], n[8]),
                                    .row_step = vector_of(n[9], n[10], n[11])};
    }
    return result;
}

status view_list_read(const char *path, struct view **views, int64_t *count) {
    struct number_table table;
    status result = read_table(path, "file of views", &table);
    if (!result)
        result = take_views(&table, views);
    *count = table.rows;
    number_table_free(&table);
    return result;
}
