#include "io/text/angle_list.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/text/angle_column.h"
#include "io/text/angle_heading.h"
#include "io/text/angle_span.h"
#include "io/text/text_file.h"
#include "io/text/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool parse_ends(const char *text, double *first, double *last) {
    char copy[128];
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
        return false;
    char *colon = strchr(copy, ':');
    if (!colon)
        return false;
    *colon = '\0';
    return text_to_real(copy, first) && text_to_real(colon + 1, last);
}

bool angle_list_is_file(const char *text) {
    double first = 0;
    double last = 0;
    return !parse_ends(text, &first, &last);
}

/* A table of one row has the angles along it. */
static status read_angle(const struct number_table *table, int64_t column, int64_t i,
                         double *angle) {
    const bool is_one_line = table->rows == 1;
    const struct table_line *line = number_table_row(table, is_one_line ? 0 : i);
    const char *cell = line->cells[is_one_line ? i : column];
    if (number_table_value(table, cell, angle))
        return STATUS_OK;
    return fail_input("%s, line %lld: '%.60s' is not an angle", table->path,
                      (long long)line->number, cell);
}

/* A remark may name a unit for another reason, as in "kappa = 45 deg" or "converted from radians",
 * so the values must bear it out. */
static bool is_borne_out(const struct table_line *line, double unit, struct angle_span span) {
    if (unit == DEGREE)
        return !strpbrk(line->text, "0123456789") || !angle_span_suits_radians(span);
    const double turns = span.length * unit / (2 * PI);
    return !line->is_comment || (turns > 0.4 && turns < 1.1);
}

struct named_unit {
    double size;                   /* in radians; NaN if two are named */
    const struct table_line *line; /* NULL if none is */
};

/* The unit may follow each value, be in the column's name, or stand anywhere above the rows. */
static struct named_unit find_unit(const struct number_table *table, struct angle_column column,
                                   struct angle_span span) {
    const struct table_line *first = number_table_row(table, 0);
    if (column.index + 1 < first->count && unit_in_radians(first->cells[column.index + 1]) != 0)
        return (struct named_unit){.size = unit_in_radians(first->cells[column.index + 1]),
                                   .line = first};
    if (column.heading) {
        const double size = angle_heading_read(column.heading->cells[column.index]).unit;
        if (size == DEGREE || (size != 0 && is_borne_out(column.heading, size, span)))
            return (struct named_unit){.size = size, .line = column.heading};
    }
    for (int64_t i = table->first_row - 1; i >= 0; i--) {
        const struct table_line *line = &table->lines[i];
        const double size = angle_heading_read(line->text).unit;
        if (line != column.heading && size != 0 && is_borne_out(line, size, span))
            return (struct named_unit){.size = size, .line = line};
    }
    return (struct named_unit){0};
}

static status choose_unit(struct observer *observer, const struct number_table *table,
                          struct angle_column column, struct angle_span span, double *unit) {
    const char *name = column.heading ? column.heading->cells[column.index] : "";
    const struct named_unit named = find_unit(table, column, span);
    if (!named.line && angle_heading_read(name).has_odd_unit)
        return fail_input(
            "%s: '%.60s' is in neither degrees nor radians; give the angles in degrees",
            table->path, name);
    if (!named.line)
        return angle_span_guess_unit(observer, table->path, span, unit);
    *unit = named.size;
    const struct table_line *line = named.line;
    if (isnan(*unit))
        return fail_input("%s, line %lld: '%.60s' speaks of both degrees and radians; leave only "
                          "the unit of the angles",
                          table->path, (long long)line->number, line->text);
    if (*unit == 1 && span.length >= 90)
        return fail_input("%s, line %lld: '%.60s' speaks of radians, but the angles span %g, as "
                          "degrees would; give them in degrees, under a heading that says so",
                          table->path, (long long)line->number, line->text, span.length);
    return STATUS_OK;
}

/* Nikon's .ang, whose lines are numbered with a colon, ends with the stage back where it began. */
static bool has_closing_angle(const struct number_table *table, const double *angles, int64_t count,
                              int64_t wanted) {
    if (wanted < 2 || count != wanted + 1 || !table->is_numbered)
        return false;
    return fabs(fabs(angles[wanted] - angles[0]) - 2 * PI) < PI / (double)wanted;
}

/* Some programs write the number of angles first. */
static bool begins_with_count(const double *values, int64_t count, int64_t wanted) {
    if (wanted < 3 || count != wanted + 1 || values[0] != (double)wanted)
        return false;
    const double step = values[2] - values[1];
    return fabs(values[1] - values[0] - step) > fabs(step) / 2;
}

/* Other text may be in an encoding that the terminal does not have. */
static bool is_ascii(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text >= 0x80)
            return false;
    return true;
}

static void tell_choice(struct observer *observer, const struct number_table *table,
                        struct angle_column column, struct angle_span span, double unit) {
    char source[WARNING_SIZE] = "";
    text_append(source, sizeof source, "%s", table->path);
    if (table->rows > 1 && table->columns > 1)
        text_append(source, sizeof source, ", column %lld", (long long)column.index + 1);
    if (column.heading && is_ascii(column.heading->cells[column.index]))
        text_append(source, sizeof source, " ('%.60s')", column.heading->cells[column.index]);
    angle_span_tell(observer, source, span, unit);
}

static status read_table(struct observer *observer, const struct number_table *table,
                         int64_t wanted, double **angles, int64_t *count) {
    if (table->rows == 0)
        return fail_input("%s has no line with an angle", table->path);
    struct angle_column column = {0};
    status result = table->rows > 1 ? angle_column_choose(observer, table, &column) : STATUS_OK;
    if (result)
        return result;
    *count = table->rows > 1 ? table->rows : table->columns;
    double *values = memory_zeroed(*count, sizeof *values);
    *angles = values;
    if (!values)
        return fail_memory("the angles");
    for (int64_t i = 0; i < *count && !result; i++)
        result = read_angle(table, column.index, i, &values[i]);
    if (result)
        return result;
    if (begins_with_count(values, *count, wanted)) {
        memmove(values, values + 1, (size_t)wanted * sizeof *values);
        *count = wanted;
    }
    const struct angle_span span = angle_span_of(values, *count);
    double unit = DEGREE;
    result = choose_unit(observer, table, column, span, &unit);
    if (result)
        return result;
    tell_choice(observer, table, column, span, unit);
    for (int64_t i = 0; i < *count; i++)
        values[i] *= unit;
    if (has_closing_angle(table, *angles, *count, wanted)) {
        log_warning(observer,
                    "%s has one angle more than the %lld projections; leaving out the last, which "
                    "closes the turn",
                    table->path, (long long)wanted);
        *count = wanted;
    }
    return STATUS_OK;
}

status angle_list_read(struct observer *observer, const char *text, int64_t wanted, double **angles,
                       int64_t *count) {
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
    struct number_table table;
    result = number_table_parse(lines, text, &table);
    if (!result)
        result = read_table(observer, &table, wanted, angles, count);
    number_table_free(&table);
    return result;
}
