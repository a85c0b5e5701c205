#include "io/scan/folder/named_angles.h"

#include "core/memory.h"
#include "io/file/paths.h"
#include "io/text/name_map.h"
#include "io/text/number_table.h"
#include "io/text/text_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By their names, with and without the ending. */
static status map_files(const struct name_list *files, struct name_map *places) {
    status result = STATUS_OK;
    for (int64_t i = 0; i < files->count && !result; i++) {
        const char *name = path_name(files->names[i]);
        char *stem = path_stem(name);
        result = name_map_set(places, stem, i);
        if (!result)
            result = name_map_set(places, name, i);
        free(stem);
    }
    return result;
}

/* The place of the file that a row names, after any folders of Linux or Windows; or −1. */
static int64_t place_named(const struct number_table *table, int64_t row,
                           const struct name_map *places) {
    const struct table_line *line = number_table_row(table, row);
    for (int64_t i = 0; i < line->count; i++) {
        const char *name = path_name(line->cells[i]);
        const char *backslash = strrchr(name, '\\');
        const int64_t place = name_map_get(places, backslash ? backslash + 1 : name);
        double number = 0;
        if (place >= 0 && !number_table_value(table, name, &number))
            return place;
    }
    return -1;
}

static status sort_angles(struct observer *observer, const struct number_table *table,
                          const struct name_list *files, const struct name_map *places,
                          double *angles) {
    double *sorted = memory_zeroed(files->count, sizeof *sorted);
    if (!sorted)
        return fail_memory("the angles");
    for (int64_t i = 0; i < files->count; i++)
        sorted[i] = NAN;
    bool is_in_order = true;
    for (int64_t row = 0; row < files->count; row++) {
        const int64_t place = place_named(table, row, places);
        if (place >= 0)
            sorted[place] = angles[row];
        is_in_order &= place < 0 || place == row;
    }
    status result = STATUS_OK;
    for (int64_t i = 0; i < files->count && !is_in_order && !result; i++) {
        angles[i] = sorted[i];
        if (isnan(sorted[i]))
            result = fail_input("%s names the frames' files in another order than theirs, and has "
                                "no line for %s",
                                table->path, files->names[i]);
    }
    if (!is_in_order && !result)
        log_info(observer, "%s names the files in another order; each gets the angle in its line",
                 table->path);
    free(sorted);
    return result;
}

status named_angles_sort(struct observer *observer, const char *list, const struct name_list *files,
                         double *angles) {
    char *text = NULL;
    status result = text_file_read(list, "angle file", &text);
    if (result)
        return result;
    struct number_table table;
    struct name_map places = {0};
    result = number_table_parse(text, list, &table);
    if (!result && table.rows >= files->count && table.columns > 1) {
        result = map_files(files, &places);
        if (!result)
            result = sort_angles(observer, &table, files, &places, angles);
    }
    name_map_free(&places);
    number_table_free(&table);
    return result;
}
