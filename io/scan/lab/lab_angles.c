#include "io/scan/lab/lab_angles.h"

#include "core/text.h"
#include "io/text/text_file.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_CELLS = 64 };

struct cells {
    char *texts[MOST_CELLS];
    int count;
};

/* Cells between tabs may hold spaces, colons and decimal commas, or be empty. */
static struct cells split(char *line) {
    const char *separators = ",";
    if (strpbrk(line, "\t;"))
        separators = "\t;";
    else if (strpbrk(line, " :"))
        separators = " :";
    struct cells cells = {0};
    while (line && cells.count < MOST_CELLS) {
        char *cell = text_trim(strsep(&line, separators));
        if (*cell == '"')
            cell = strsep(&(char *){cell + 1}, "\"");
        if (*cell || *separators != ' ')
            cells.texts[cells.count++] = cell;
    }
    return cells;
}

/* −1 unless the line is a heading with such a column. */
static int find_angle_column(const struct cells *cells) {
    for (int i = 1; i < cells->count; i++)
        if (strncasecmp(cells->texts[i], "Angle", strlen("Angle")) == 0 ||
            strcasecmp(cells->texts[i], "RotPos") == 0)
            return i;
    return -1;
}

static bool read_number(char *cell, int64_t *number) {
    cell[strcspn(cell, ":")] = '\0';
    return text_to_integer(cell, number);
}

static bool read_angle(const struct cells *cells, int column, double *angle) {
    if (column >= cells->count)
        return false;
    char *comma = strchr(cells->texts[column], ',');
    if (comma)
        *comma = '.';
    return text_to_real(cells->texts[column], angle);
}

status lab_angles_parse(char *text, const char *path, int64_t count, double *angles) {
    /* Without a heading, the angle follows the number. */
    int column = strcasestr(text, "Angle") || strcasestr(text, "RotPos") ? -1 : 1;
    int64_t listed = 0;
    int64_t first = 0;
    for (long long line = 1; text; line++) {
        const struct cells cells = split(text_trim(strsep(&text, "\n")));
        int64_t number = 0;
        double angle = 0;
        if (column < 0) {
            column = find_angle_column(&cells);
            continue;
        }
        if (cells.count == 0 || !read_number(cells.texts[0], &number))
            continue;
        if (listed == 0)
            first = number == 0 ? 0 : 1;
        if (number != first + listed)
            return fail_input("%s, line %lld: frame %lld is listed where %lld should be", path,
                              line, (long long)number, (long long)(first + listed));
        if (!read_angle(&cells, column, &angle))
            return fail_input("%s, line %lld: column %d has no angle", path, line, column + 1);
        if (listed < count)
            angles[listed] = angle;
        listed++;
    }
    if (listed == 0)
        return fail_input("%s has no lines that begin with a frame's number, under a heading with "
                          "Angle or RotPos; --angles gives the angles",
                          path);
    if (listed == count || listed == count + 1)
        return STATUS_OK;
    return fail_input("%s lists %s, but the scan has %s; --angles gives others", path,
                      text_counted(listed, "angle").text, text_counted(count, "projection").text);
}

/* In degrees, over all steps; a stage's readings may wrap round. */
static double travel_of(const double *angles, int64_t count) {
    double travel = 0;
    for (int64_t i = 1; i < count; i++)
        travel += remainder(angles[i] - angles[i - 1], 360);
    return travel;
}

/* The list has the stage's own readings; the description says how the vendor's slices lie. */
static void follow_plan(struct observer *observer, const char *path, const struct lab_scan *scan,
                        int64_t count, double *angles) {
    const double planned = remainder(scan->angle_step, 360) * (double)(count - 1);
    const double travel = travel_of(angles, count);
    if (planned == 0)
        return;
    if (fabs(travel - planned) > 0.05 * fabs(planned))
        log_warning(observer,
                    "the angles in %s, which are used, advance by %.5g degrees, but the "
                    "description plans %.5g; if that is right, give them with --angles FIRST:LAST",
                    path, travel, planned);
    const double offset = remainder(scan->first_angle - angles[0], 360);
    if (scan->first_angle == 0 || fabs(offset) <= fabs(scan->angle_step))
        return;
    for (int64_t i = 0; i < count; i++)
        angles[i] += offset;
}

status lab_angles_read(struct observer *observer, const char *path, const struct lab_scan *scan,
                       int64_t count, double *angles) {
    char *text = NULL;
    status result = text_file_read(path, "list of angles", &text);
    if (!result)
        result = lab_angles_parse(text, path, count, angles);
    if (!result)
        follow_plan(observer, path, scan, count, angles);
    free(text);
    return result;
}
