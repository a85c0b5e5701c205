#include "io/angle_list.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/text_file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_ends(const char *text, double *first, double *last) {
    char copy[128];
    char *colon =
        snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy ? strchr(copy, ':') : NULL;
    if (!colon)
        return false;
    *colon = '\0';
    return text_to_real(copy, first) && text_to_real(colon + 1, last);
}

/* Takes away a comment, quotes, and the separators that a spreadsheet leaves around a cell. */
static char *bare_cell(char *line) {
    static const char wrapping[] = " \t\",;";
    line[strcspn(line, "#")] = '\0';
    line += strspn(line, " \t\"");
    for (size_t length = strlen(line); length > 0 && strchr(wrapping, line[length - 1]);)
        line[--length] = '\0';
    return line;
}

static status parse_lines(char *text, const char *path, double *angles, int64_t *count) {
    char *rest = text;
    for (int64_t number = 1; rest; number++) {
        const char *cell = bare_cell(strsep(&rest, "\n"));
        const bool is_heading = *count == 0 && isalpha((unsigned char)*cell) &&
                                strcasecmp(cell, "nan") != 0 && strcasecmp(cell, "inf") != 0;
        if (is_heading && strcasestr(cell, "rad"))
            return fail_input("%s, line %lld: '%.60s' speaks of radians; --angles takes degrees",
                              path, (long long)number, cell);
        if (!*cell || is_heading)
            continue;
        if (!text_to_real(cell, &angles[*count]))
            return fail_input("%s, line %lld: '%.60s' is not an angle; write one on each line, in "
                              "degrees, with a decimal point",
                              path, (long long)number, cell);
        angles[(*count)++] *= PI / 180;
    }
    return STATUS_OK;
}

status angle_list_read(const char *text, int64_t wanted, double **angles, int64_t *count) {
    double first = 0;
    double last = 0;
    *angles = NULL;
    *count = 0;
    if (parse_ends(text, &first, &last)) {
        *angles = memory_zeroed(wanted, sizeof **angles);
        if (!*angles)
            return fail_memory("the angles");
        const double step = wanted > 1 ? (last - first) / (double)(wanted - 1) : 0;
        for (; *count < wanted; (*count)++)
            (*angles)[*count] = (first + step * (double)*count) * PI / 180;
        return STATUS_OK;
    }
    char *lines = NULL;
    status result = text_file_read(text, "angle file", &lines);
    if (result)
        return fail_as(result, "%s (--angles takes FIRST:LAST or a file)", status_message());
    *angles = memory_zeroed((int64_t)strlen(lines) / 2 + 1, sizeof **angles);
    result = *angles ? parse_lines(lines, text, *angles, count) : fail_memory("the angles");
    free(lines);
    return result;
}
