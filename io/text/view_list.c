#include "io/text/view_list.h"

#include "core/text.h"
#include "io/text/number_table.h"
#include "io/text/text_file.h"
#include "io/text/units.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* What a file should hold for each projection. */
struct list_kind {
    const char *name, *entry;
    int least_fields, most_fields;
};

static const struct list_kind shift_kind = {
    .name = "file of shifts",
    .entry = "a shift has 1 or 2: in columns, and optionally in rows",
    .least_fields = 1,
    .most_fields = 2};
static const struct list_kind view_kind = {
    .name = "file of views",
    .entry = "a view has 12: x, y and z of the source or the rays, of the detector's middle, and "
             "of the steps to the next column and row",
    .least_fields = VIEW_NUMBERS,
    .most_fields = VIEW_NUMBERS};

struct list {
    struct number_table table;
    bool is_across; /* a projection has a column, not a line */
    int64_t entries, fields;
    int first_field; /* 1 behind the entries' own numbers */
};

static status read_number(const struct list *list, int64_t entry, int64_t field, double *number) {
    field += list->first_field;
    const struct table_line *line = number_table_row(&list->table, list->is_across ? field : entry);
    const char *cell = line->cells[list->is_across ? entry : field];
    if (number_table_value(&list->table, cell, number))
        return STATUS_OK;
    return fail_input("%s, line %lld: '%.60s' is not a finite number", list->table.path,
                      (long long)line->number, cell);
}

/* True if the first field counts the entries, from 0 or from 1. */
static bool is_numbered(const struct list *list) {
    double first = 0;
    if (list->entries < 3 || read_number(list, 0, 0, &first) || (first != 0 && first != 1))
        return false;
    for (int64_t i = 1; i < list->entries; i++) {
        double number = 0;
        if (read_number(list, i, 0, &number) || number != first + (double)i)
            return false;
    }
    return true;
}

/* A first line with a spoilt number passes for a heading. */
static status refuse_length(const struct list *list, const struct list_kind *kind, int64_t count) {
    const struct number_table *table = &list->table;
    char passed_over[160] = "";
    const struct table_line *above = table->first_row > 0 ? number_table_row(table, -1) : NULL;
    if (above && !above->is_comment && list->entries == count - 1)
        text_append(passed_over, sizeof passed_over, " (line %lld, '%.60s', is taken as a heading)",
                    (long long)above->number, above->text);
    return fail_input("the %s %s has %s of numbers%s, but there are %lld projections; it needs a "
                      "line for each, even with --projections, and none for flats or darks",
                      kind->name, table->path, text_counted(list->entries, "line").text,
                      passed_over, (long long)count);
}

/* True if the heading names more fields than the lines fill before their last separator. */
static bool has_empty_field(const struct number_table *table) {
    return table->first_row > 0 && number_table_row(table, 0)->ends_empty &&
           number_table_row(table, -1)->count == table->columns + 1;
}

/* Free its table even after failure. */
static status open_list(const char *path, const struct list_kind *kind, int64_t count,
                        struct list *list) {
    char *text = NULL;
    const struct number_table *table = &list->table;
    *list = (struct list){0};
    status result = text_file_read(path, kind->name, &text);
    if (!result)
        result = number_table_parse(text, path, &list->table);
    if (result)
        return result;
    list->is_across = table->rows != count && table->columns == count &&
                      table->rows >= kind->least_fields && table->rows <= kind->most_fields;
    list->entries = list->is_across ? table->columns : table->rows;
    list->fields = list->is_across ? table->rows : table->columns;
    if (list->fields > kind->least_fields && is_numbered(list)) {
        list->first_field = 1;
        list->fields--;
    }
    if (list->entries != count)
        return refuse_length(list, kind, count);
    if (has_empty_field(table) && list->fields < kind->most_fields)
        return fail_input("%s has no numbers under '%.60s'", path,
                          number_table_row(table, -1)->cells[table->columns]);
    if (list->fields < kind->least_fields || list->fields > kind->most_fields)
        return fail_input("%s has %s in a line, but %s", path,
                          text_counted(table->columns, "number").text, kind->entry);
    return STATUS_OK;
}

/* The words above a field; empty if there are none. */
static const char *heading_of(const struct list *list, int field) {
    const struct number_table *table = &list->table;
    if (list->is_across || table->first_row == 0)
        return "";
    const struct table_line *line = &table->lines[table->first_row - 1];
    return line->count == table->columns ? line->cells[list->first_field + field] : "";
}

/* The first word of the heading for which `matches` holds; empty if there is none. */
static struct phrase find_word(const char *heading, bool (*matches)(const char *word)) {
    static const char between[] = " _-/.()[]";
    struct phrase word = {""};
    for (heading += strspn(heading, between); *heading; heading += strspn(heading, between)) {
        const size_t length = strcspn(heading, between);
        snprintf(word.text, sizeof word.text, "%.*s", (int)length, heading);
        if (matches(word.text))
            return word;
        heading += length;
    }
    return (struct phrase){""};
}

static bool names_rows(const char *word) {
    static const char *const names[] = {"row", "rows", "y", "dy", "v", "dv", "vertical", "yshift"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(word, names[i]) == 0)
            return true;
    return false;
}

/* A lone letter is rather the name of an axis. */
static bool names_length(const char *word) {
    return strlen(word) > 1 && unit_in_microns(word) > 0;
}

/* "3,5" may be 3.5 columns, or 3 columns and 5 rows; "3,05", "3,500" and a plain "3" settle it. */
static bool may_be_whole_pairs(const struct list *list) {
    if (!list->table.has_decimal_commas || list->table.columns > 1)
        return false;
    for (int64_t i = 0; i < list->table.rows; i++) {
        const char *text = number_table_row(&list->table, i)->text;
        const char *comma = strchr(text, ',');
        if (!comma || *text == '"' || strlen(comma + 1) > 2 || (comma[1] == '0' && comma[2]))
            return false;
    }
    return true;
}

static status take_shifts(const struct list *list, struct shift *shifts) {
    const char *path = list->table.path;
    if (may_be_whole_pairs(list))
        return fail_input("%s: '%.60s' may have a decimal comma, or be a shift in columns and one "
                          "in rows; write decimal points",
                          path, number_table_row(&list->table, 0)->text);
    if (*find_word(heading_of(list, 0), names_length).text)
        return fail_input("%s has the heading '%.60s', but shifts are in pixels", path,
                          heading_of(list, 0));
    const bool has_rows_first = *find_word(heading_of(list, 0), names_rows).text;
    if (has_rows_first && list->fields == 2 && *find_word(heading_of(list, 1), names_rows).text)
        return fail_input("%s: both '%.60s' and '%.60s' seem to be in rows; head them 'columns' "
                          "and 'rows'",
                          path, heading_of(list, 0), heading_of(list, 1));
    status result = STATUS_OK;
    for (int64_t i = 0; i < list->entries && !result; i++) {
        double numbers[2] = {0};
        for (int field = 0; field < list->fields && !result; field++)
            result = read_number(list, i, field, &numbers[field]);
        shifts[i] =
            (struct shift){.columns = numbers[has_rows_first], .rows = numbers[!has_rows_first]};
    }
    return result;
}

status shift_list_read(const char *path, int64_t count, struct shift *shifts) {
    struct list list;
    status result = open_list(path, &shift_kind, count, &list);
    if (!result)
        result = take_shifts(&list, shifts);
    number_table_free(&list.table);
    return result;
}

static status take_views(const struct list *list, struct view *views) {
    status result = STATUS_OK;
    for (int field = 0; field < VIEW_NUMBERS; field++) {
        const struct phrase unit = find_word(heading_of(list, field), names_length);
        if (*unit.text && unit_in_microns(unit.text) != 1e3)
            return fail_input("%s has the heading '%.60s', but views are in mm", list->table.path,
                              heading_of(list, field));
    }
    for (int64_t i = 0; i < list->entries && !result; i++) {
        double numbers[VIEW_NUMBERS] = {0};
        for (int field = 0; field < VIEW_NUMBERS && !result; field++)
            result = read_number(list, i, field, &numbers[field]);
        views[i] = view_of_numbers(numbers);
    }
    return result;
}

status view_list_read(const char *path, int64_t count, struct view *views) {
    struct list list;
    status result = open_list(path, &view_kind, count, &list);
    if (!result)
        result = take_views(&list, views);
    number_table_free(&list.table);
    return result;
}
