#include "run/particles/input/fields.h"

struct field field_named(const struct reading *reading, const char *name) {
    const struct column *own = table_find(reading->file->table, name);
    return (struct field){.name = name,
                          .column = own ? own : table_find(reading->file->optics, name),
                          .in_optics = !own};
}

void fields_find(struct reading *reading, const char *const *names, int count, int required,
                 const char *advice, struct field *fields) {
    char missing[256] = "";
    for (int i = 0; i < count; i++) {
        fields[i] = field_named(reading, names[i]);
        if (i < required && !fields[i].column)
            text_append(missing, sizeof missing, "%s%s", *missing ? ", " : "", names[i]);
    }
    if (*missing && !reading->result)
        reading->result = fail_input("%s lacks the column%s %s; %s", reading->file->path,
                                     strchr(missing, ',') ? "s" : "", missing, advice);
}

static int64_t place_of(const struct reading *reading, const struct field *field, int64_t row) {
    return field->in_optics ? reading->optics_rows[row] : row;
}

const char *field_text(const struct reading *reading, const struct field *field, int64_t row,
                       struct phrase *spare) {
    return field->column ? column_text(field->column, place_of(reading, field, row), spare) : "";
}

void field_refuse(struct reading *reading, const struct field *field, int64_t row,
                  const char *wanted) {
    if (reading->result)
        return;
    const char *noun = field->in_optics ? "optics row" : "row";
    const long long number =
        field->in_optics ? reading->optics_rows[row] + 1 : particle_file_row(reading->file, row);
    struct phrase spare;
    reading->result =
        fail_input("%s, %s %lld: %s is '%.40s', not %s", reading->file->path, noun, number,
                   field->name, field_text(reading, field, row, &spare), wanted);
}

double field_value(struct reading *reading, const struct field *field, int64_t row,
                   double fallback) {
    double value = fallback;
    if (reading->result || !field->column)
        return value;
    if (!column_number(field->column, place_of(reading, field, row), &value))
        field_refuse(reading, field, row, "a finite number");
    return reading->result ? fallback : value;
}

void field_require(struct reading *reading, bool holds, const struct field *field, int64_t row,
                   const char *rule) {
    if (!holds && !reading->result)
        reading->result = fail_input("%s, row %lld: %s is %g, but must be %s", reading->file->path,
                                     particle_file_row(reading->file, row), field->name,
                                     field_value(reading, field, row, 0), rule);
}

/* The first row with that number; `rows` if there is none. */
static int64_t find_group(const struct column *numbers, int64_t rows, double wanted) {
    for (int64_t group = 0; group < rows; group++) {
        double number = 0;
        if (column_number(numbers, group, &number) && number == wanted)
            return group;
    }
    return rows;
}

void fields_join_optics(struct reading *reading) {
    const struct particle_file *file = reading->file;
    const struct field own = {.name = "rlnOpticsGroup",
                              .column = table_find(file->table, "rlnOpticsGroup")};
    const struct column *numbers = table_find(file->optics, own.name);
    const bool can_join = own.column && numbers;
    if (!file->optics || (file->optics->rows == 1 && !can_join))
        return;
    if (!can_join) {
        reading->result = fail_input("%s has %lld optics groups, but no column rlnOpticsGroup in "
                                     "both tables to join them on",
                                     file->path, (long long)file->optics->rows);
        return;
    }
    double before = NAN;
    for (int64_t row = 0, group = 0; row < file->set.count && !reading->result; row++) {
        const double wanted = field_value(reading, &own, row, 0);
        if (wanted != before)
            group = find_group(numbers, file->optics->rows, wanted);
        before = wanted;
        field_require(reading, group < file->optics->rows, &own, row,
                      "one of the groups in the optics table");
        reading->optics_rows[row] = (int32_t)group;
    }
}
