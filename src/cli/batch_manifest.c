/* A manifest: a CSV file with a scan on each row, and its options in the columns. */
#include "cli/batch.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/ini.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static status read_header(const json_t *cells, json_t *names) {
    json_t *seen = json_object();
    status result = STATUS_OK;
    for (size_t i = 0; i < json_array_size(cells) && !result; i++) {
        char copy[128];
        snprintf(copy, sizeof copy, "%s", json_string_value(json_array_get(cells, i)));
        const char *name = ini_spelling(copy);
        const struct option *option = option_find(name, FOR_RECONSTRUCT);
        if (*name && strcmp(name, "input") != 0 && !option)
            result = option_unknown(name, "", FOR_RECONSTRUCT);
        else if (*name && json_object_get(seen, name))
            result = fail_input("there are two columns %s", name);
        json_object_set_new_nocheck(seen, name, json_true());
        json_array_append_new(names, json_from_bytes(name));
    }
    if (!json_object_get(seen, "input") && !result)
        result = fail_input("there is no column named input");
    json_decref(seen);
    return result;
}

/* 295,5 is a number with a decimal comma. So are both in 295,5,297,5, a tilted axis; but in
 * 295.5,297 the comma only parts two numbers. */
static void mend_decimals(const struct option *option, char *text) {
    const bool is_numeric =
        option->kind == OPTION_REAL || option->kind == OPTION_INTEGER ||
        option->kind == OPTION_CENTER || option->kind == OPTION_LIMITS ||
        option->kind == OPTION_BYTES ||
        (strcmp(option->name, "angles") == 0 && !text[strspn(text, "0123456789,:-+ ")]);
    if (!is_numeric || strchr(text, '.'))
        return;
    int commas = 0;
    for (char *letter = text; *letter; letter++)
        if (*letter == ',' && isdigit((unsigned char)letter[1]) &&
            (option->kind != OPTION_CENTER || commas++ % 2 == 0))
            *letter = '.';
}

/* A text is a path if it has the form of one, or if something is there. */
static bool names_file(const struct option *option, const char *text, const char *beside) {
    const bool is_path =
        !option || strcmp(option->name, "output") == 0 || strcmp(option->name, "report") == 0 ||
        strcmp(option->name, "config") == 0 || strcmp(option->name, "scratch") == 0;
    return is_path || (option->kind == OPTION_TEXT &&
                       (strstr(text, "::") || strpbrk(text, "*?") || access(beside, F_OK) == 0));
}

static status take_cell(const char *folder, const char *name, const char *text, json_t *scan) {
    const struct option *option = option_find(name, FOR_RECONSTRUCT);
    char *beside = strcmp(folder, ".") == 0 ? strdup(text) : path_join(folder, text);
    char *plain = strdup(text);
    const bool has_room = beside && plain;
    if (has_room && option)
        mend_decimals(option, plain);
    if (has_room)
        json_object_set_new(
            !option || strcmp(name, "output") == 0 ? scan : json_object_get(scan, "cells"), name,
            json_from_bytes(names_file(option, text, beside) ? beside : plain));
    free(beside);
    free(plain);
    return has_room ? STATUS_OK : fail_memory("the manifest");
}

static status read_row(const char *folder, const json_t *names, const json_t *cells, json_t *scan) {
    status result = STATUS_OK;
    for (size_t i = 0; i < json_array_size(cells) && !result; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *text = json_string_value(json_array_get(cells, i));
        if (*text)
            result = name && *name ? take_cell(folder, name, text, scan)
                                   : fail_input("'%.60s' is in column %zu, which has no name; a "
                                                "cell with the separator in it needs quotes",
                                                text, i + 1);
    }
    return result || json_object_get(scan, "input") ? result : fail_input("it has no input");
}

status batch_read_manifest(const char *path, json_t *scans) {
    json_t *rows = NULL;
    json_t *names = json_array();
    char *folder = path_folder(path);
    status result = folder ? csv_read(path, "manifest", &rows) : fail_memory("a path");
    for (size_t i = 0; i < json_array_size(rows) && folder && !result; i++) {
        const json_t *row = json_array_get(rows, i);
        char origin[1024] = "";
        text_append(origin, sizeof origin, "%s, line %lld", path,
                    json_integer_value(json_object_get(row, "line")));
        json_t *scan = json_pack("{s:o, s:{}}", "origin", json_from_text(origin), "cells");
        result = i == 0 ? read_header(json_object_get(row, "cells"), names)
                        : read_row(folder, names, json_object_get(row, "cells"), scan);
        if (result)
            status_set_message("%s: %s", origin, status_message());
        else if (i > 0)
            json_array_append(scans, scan);
        json_decref(scan);
    }
    json_decref(names);
    json_decref(rows);
    free(folder);
    return result;
}
