#include "io/files.h"
#include "io/star.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* True if the quote would end the value early. */
static bool is_closed_by(const char *text, char quote) {
    for (const char *letter = strchr(text, quote); letter; letter = strchr(letter + 1, quote))
        if (letter[1] == ' ' || letter[1] == '\t')
            return true;
    return false;
}

static bool write_value(FILE *stream, const char *text) {
    const bool is_open_bracket = *text == '[' && !strchr(text, ']');
    if (*text && !strpbrk(text, " \t\r\n") && !strchr("_#\"';", *text) && !is_open_bracket &&
        strncasecmp(text, "data_", 5) != 0 && strncasecmp(text, "loop_", 5) != 0)
        return fputs(text, stream) >= 0;
    const char quote = is_closed_by(text, '"') ? '\'' : '"';
    return !strpbrk(text, "\r\n") && !is_closed_by(text, quote) &&
           fprintf(stream, "%c%s%c", quote, text, quote) > 0;
}

static status write_table(FILE *stream, const struct table *table) {
    fputs(table->is_list ? "\n" : "\nloop_\n", stream);
    for (int i = 0; i < table->column_count; i++) {
        if (strpbrk(table->columns[i].name, " \t\r\n"))
            return fail_input("the column name '%s' cannot be written in a STAR file",
                              table->columns[i].name);
        if (!table->is_list)
            fprintf(stream, "_%s #%d\n", table->columns[i].name, i + 1);
    }
    for (int64_t row = 0; row < table->rows; row++) {
        for (int i = 0; i < table->column_count; i++) {
            struct phrase spare;
            if (table->is_list)
                fprintf(stream, "_%s ", table->columns[i].name);
            const char *text = column_text(&table->columns[i], row, &spare);
            if (table->columns[i].numbers)
                fputs_unlocked(text, stream);
            else if (!write_value(stream, text))
                return fail_input(
                    "row %lld of %s cannot be written in a STAR file: it has a line break, or both "
                    "kinds of quote",
                    (long long)row + 1, table->columns[i].name);
            fputc_unlocked(table->is_list || i + 1 == table->column_count ? '\n' : ' ', stream);
        }
    }
    return STATUS_OK;
}

status star_format(const struct tables *tables, char **text, size_t *length) {
    FILE *stream = open_memstream(text, length);
    if (!stream)
        return fail_memory("a STAR file");
    /* RELION converts a 3.0 table only if it is unmarked, and otherwise drops its origins. */
    const bool is_old = tables_find(tables, "particles") && !tables_find(tables, "optics");
    status result = STATUS_OK;
    for (int i = 0; i < tables->count && !result; i++) {
        const struct table *table = tables->list[i];
        const struct table *before = i > 0 ? tables->list[i - 1] : NULL;
        if (!before || strcmp(before->name, table->name) != 0 || table->is_list)
            fprintf(stream, "%s\ndata_%s\n", is_old ? "" : "\n# version 30001\n", table->name);
        result = write_table(stream, table);
    }
    if (fclose(stream) != 0 && !result)
        result = fail_memory("a STAR file");
    if (result) {
        free(*text);
        *text = NULL;
    }
    return result;
}

status star_write(int descriptor, const char *path, const struct tables *tables) {
    char *text = NULL;
    size_t length = 0;
    status result = star_format(tables, &text, &length);
    if (!result)
        result = file_write_at(descriptor, path, text, (int64_t)length, 0);
    free(text);
    return result;
}
