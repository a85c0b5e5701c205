#include "io/text/star_read.h"

#include "core/memory.h"
#include "io/file/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum section { BEFORE_BLOCK, IN_BLOCK, IN_LABELS, IN_ROWS };

struct parser {
    struct tables *tables;
    enum section section;
    const char *block;
    struct table *table; /* the block's current one, once it has any */
    int64_t capacity;    /* of its columns */
    bool wants_value;    /* a name's value is on the next line */
};

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

/* A quote ends a value only before white space, so that it's fine inside one. */
static char *closing_quote(char *opening) {
    char *end = strchr(opening + 1, *opening);
    while (end && end[1] && !is_blank(end[1]))
        end = strchr(end + 1, *opening);
    return end;
}

/* A list in brackets may have blanks in it. */
static char *bare_value_end(char *value) {
    char *end = value;
    if (*value == '[' && strchr(value, ']'))
        end = strchr(value, ']');
    while (*end && !is_blank(*end))
        end++;
    return end;
}

/* Cuts the next value off a line; NULL at its end or at a comment. */
static char *next_value(char **line) {
    char *value = *line;
    while (is_blank(*value))
        value++;
    if (*value == '\0' || *value == '#')
        return NULL;
    char *end = *value == '"' || *value == '\'' ? closing_quote(value) : NULL;
    if (end)
        value++;
    else
        end = bare_value_end(value);
    *line = end + (*end != '\0');
    *end = '\0';
    return value;
}

static status start_table(struct parser *parser, bool is_list) {
    parser->table = tables_add(parser->tables, parser->block, is_list);
    if (!parser->table)
        return STATUS_BAD_INPUT;
    parser->table->is_list = is_list;
    parser->capacity = 1;
    parser->section = is_list ? IN_BLOCK : IN_LABELS;
    return STATUS_OK;
}

static status add_label(struct parser *parser, char *line) {
    const char *name = next_value(&line) + 1;
    if (parser->section == IN_ROWS || !parser->table) {
        const status result = start_table(parser, true);
        if (result)
            return result;
    }
    if (table_find(parser->table, name))
        return fail_input("_%.100s comes twice", name);
    struct column *column = table_set(parser->table, name);
    if (!column)
        return STATUS_BAD_INPUT;
    column->texts = memory_zeroed(1, sizeof(char *));
    if (!column->texts)
        return fail_memory("a table");
    const char *value = parser->table->is_list ? next_value(&line) : NULL;
    column->texts[0] = value ? value : "";
    parser->wants_value = parser->table->is_list && !value;
    return STATUS_OK;
}

static status add_row(struct parser *parser, char *line) {
    struct table *table = parser->table;
    if (table->rows == TABLE_MOST_ROWS)
        return fail_input("a table has over %lld rows", (long long)TABLE_MOST_ROWS);
    if (table->rows == parser->capacity) {
        parser->capacity *= 2;
        for (int i = 0; i < table->column_count; i++) {
            const char **texts =
                realloc((void *)table->columns[i].texts, (size_t)parser->capacity * sizeof *texts);
            if (!texts)
                return fail_memory("a table");
            table->columns[i].texts = texts;
        }
    }
    int64_t count = 0;
    for (const char *value = next_value(&line); value; value = next_value(&line), count++)
        if (count < table->column_count)
            table->columns[count].texts[table->rows] = value;
    if (count != table->column_count)
        return fail_input("row %lld of data_%.100s has %lld values for %d columns",
                          (long long)table->rows + 1, table->name, (long long)count,
                          table->column_count);
    table->rows++;
    parser->section = IN_ROWS;
    return STATUS_OK;
}

/* A row may begin with a file name such as data_1.mrc, but has more after it. */
static bool is_keyword(const struct parser *parser, const char *line, const char *keyword) {
    const char *after = line + strcspn(line, " \t");
    after += strspn(after, " \t");
    const bool in_loop = parser->section == IN_LABELS || parser->section == IN_ROWS;
    return strncasecmp(line, keyword, strlen(keyword)) == 0 &&
           (!in_loop || *after == '\0' || *after == '#');
}

static status parse_line(struct parser *parser, char *line) {
    line += strspn(line, " \t");
    if (*line == '\0' || *line == '#')
        return STATUS_OK;
    const bool wanted_value = parser->wants_value;
    parser->wants_value = false;
    if (is_keyword(parser, line, "data_")) {
        *parser = (struct parser){.tables = parser->tables,
                                  .section = IN_BLOCK,
                                  .block = next_value(&line) + strlen("data_")};
        return STATUS_OK;
    }
    if (parser->section == BEFORE_BLOCK)
        return fail_input("a STAR file begins with data_, not '%.40s'", line);
    if (is_keyword(parser, line, "loop_"))
        return start_table(parser, false);
    if (*line == '_')
        return add_label(parser, line);
    if (wanted_value) {
        parser->table->columns[parser->table->column_count - 1].texts[0] = next_value(&line);
        return STATUS_OK;
    }
    if (parser->section == IN_BLOCK)
        return fail_input("'%.40s' is outside any loop_", line);
    return add_row(parser, line);
}

status star_parse(char *text, size_t length, const char *path, struct tables *tables) {
    tables->storage = text;
    if (memchr(text, '\0', length))
        return fail_input("%s is not a STAR file: it is not text", path);
    struct parser parser = {.tables = tables};
    char *line = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (int64_t number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        const status result = parse_line(&parser, line);
        if (result)
            return fail_as(result, "%s, line %lld: %s", path, (long long)number, status_message());
        line = next;
    }
    return STATUS_OK;
}

status star_read(const char *path, struct tables *tables) {
    char *text = NULL;
    int64_t bytes = 0;
    const status result = file_read_whole(path, &text, &bytes);
    if (!result && text)
        return star_parse(text, (size_t)bytes, path, tables);
    free(text);
    return result;
}

int star_parse_list(const char *cell, int most, double *values) {
    int count = 0;
    for (cell += strspn(cell, "[ "); cell[strspn(cell, "] ")]; cell += strspn(cell, ", ")) {
        char *end = NULL;
        const double value = strtod(cell, &end);
        if (end == cell || !strchr(",] ", *end) || !isfinite(value) || count == most)
            return -1;
        values[count++] = value;
        cell = end;
    }
    return count;
}
