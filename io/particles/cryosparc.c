#include "io/particles/cryosparc.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/particles/cryosparc_fields.h"
#include "io/particles/cryosparc_groups.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEGREES (180 / PI)

enum { MOST_KEPT_ELEMENTS = 4 };

/* RELION's column is the field times the factor, plus the offset. */
struct translation {
    const char *field, *column;
    double factor, offset;
};

static const struct translation of_particles[] = {
    {.field = "ctf/df1_A", .column = "rlnDefocusU", .factor = 1},
    {.field = "ctf/df2_A", .column = "rlnDefocusV", .factor = 1},
    {.field = "ctf/df_angle_rad", .column = "rlnDefocusAngle", .factor = DEGREES},
    {.field = "ctf/phase_shift_rad", .column = "rlnPhaseShift", .factor = DEGREES},
    {.field = "ctf/bfactor", .column = "rlnCtfBfactor", .factor = 1},
    {.field = "alignments3D/class", .column = "rlnClassNumber", .factor = 1, .offset = 1}};

/* The last digit of a float32 means nothing after a change of units. */
static double rounded(double value) {
    return round(1e6 * value) / 1e6 + 0.0;
}

static bool translate(const struct cs_fields *fields, const struct translation *translation,
                      struct table *table) {
    const struct cs_field field = cs_numbers_named(fields, translation->field, 1);
    if (!field.field)
        return true;
    double *column = table_set_numbers(table, translation->column);
    for (int64_t row = 0; row < table->rows && column; row++)
        column[row] = rounded(translation->factor * cs_number(field, row, 0) + translation->offset);
    return column != NULL;
}

/* A job that makes no half maps puts all particles in one half. */
static bool add_halves(const struct cs_fields *fields, struct table *table) {
    static const struct translation halves = {
        .field = "alignments3D/split", .column = "rlnRandomSubset", .factor = 1, .offset = 1};
    const struct cs_field split = cs_numbers_named(fields, halves.field, 1);
    for (int64_t row = 1; row < table->rows && split.field; row++)
        if (cs_number(split, row, 0) != cs_number(split, 0, 0))
            return translate(fields, &halves, table);
    return true;
}

/* An exported table has a > before its paths. */
static bool copy_texts(struct cs_field field, const char *name, struct table *table) {
    const int64_t width = field.field->bytes + 1;
    char *texts = table_set_texts(table, name, width);
    for (int64_t row = 0; row < table->rows && texts; row++) {
        char *text = texts + row * width;
        npy_text(field.table, field.field, cs_row(field, row), text);
        if (*text == '>')
            memmove(text, text + 1, strlen(text));
    }
    return texts != NULL;
}

static bool name_images(struct cs_field stacks, struct cs_field places, struct table *table) {
    const int64_t width = stacks.field->bytes + 32;
    char *stack = memory_zeroed(width, 1);
    char *names = stack ? table_set_texts(table, "rlnImageName", width) : NULL;
    for (int64_t row = 0; row < table->rows && names; row++) {
        npy_text(stacks.table, stacks.field, cs_row(stacks, row), stack);
        const double number = fmax(0, fmin(cs_number(places, row, 0) + 1, 1e15));
        snprintf(names + row * width, (size_t)width, "%06lld@%s", (long long)number,
                 stack + (*stack == '>'));
    }
    free(stack);
    return names != NULL;
}

/* A place is a fraction of the micrograph, whose shape has the rows first. */
static bool add_coordinates(const struct cs_fields *fields, struct table *table) {
    const struct cs_field shape = cs_numbers_named(fields, "location/micrograph_shape", 2);
    const struct cs_field places[] = {cs_numbers_named(fields, "location/center_x_frac", 1),
                                      cs_numbers_named(fields, "location/center_y_frac", 1)};
    for (int axis = 0; axis < 2 && shape.field && places[axis].field; axis++) {
        double *column = table_set_numbers(table, axis == 0 ? "rlnCoordinateX" : "rlnCoordinateY");
        if (!column)
            return false;
        for (int64_t row = 0; row < table->rows; row++)
            column[row] = round(cs_number(places[axis], row, 0) * cs_number(shape, row, 1 - axis));
    }
    return true;
}

/* The pose is a rotation vector. Its quaternion (w, x, y, z) has the half sum and the half
 * difference of rot and psi as the phases of w + iz and y − ix, and the tilt in their sizes. */
static void angles_of_pose(const double vector[3], double degrees[3]) {
    const double angle = hypot(hypot(vector[0], vector[1]), vector[2]);
    const double scale = angle > 0 ? sin(angle / 2) / angle : 0;
    const double w = cos(angle / 2);
    const double x = scale * vector[0];
    const double y = scale * vector[1];
    const double z = scale * vector[2];
    const double half_sum = atan2(z, w);
    const double half_difference = atan2(-x, y);
    degrees[0] = DEGREES * remainder(half_sum + half_difference, 2 * PI);
    degrees[1] = DEGREES * 2 * atan2(hypot(x, y), hypot(w, z));
    degrees[2] = DEGREES * remainder(half_sum - half_difference, 2 * PI);
}

static bool add_angles(const struct cs_fields *fields, struct table *table) {
    const struct cs_field pose = cs_numbers_named(fields, "alignments3D/pose", 3);
    if (!pose.field)
        return true;
    double *columns[3];
    columns[0] = table_set_numbers(table, "rlnAngleRot");
    columns[1] = table_set_numbers(table, "rlnAngleTilt");
    columns[2] = table_set_numbers(table, "rlnAnglePsi");
    if (!columns[0] || !columns[1] || !columns[2])
        return false;
    for (int64_t row = 0; row < table->rows; row++) {
        const double vector[3] = {cs_number(pose, row, 0), cs_number(pose, row, 1),
                                  cs_number(pose, row, 2)};
        double degrees[3];
        angles_of_pose(vector, degrees);
        for (int i = 0; i < 3; i++)
            columns[i][row] = rounded(degrees[i]);
    }
    return true;
}

/* A shift counts the pixels of the refinement, which may have run on smaller images than these. */
static bool add_origins(const struct cs_fields *fields, struct table *table) {
    const struct cs_field shift = cs_numbers_named(fields, "alignments3D/shift", 2);
    const struct cs_field pixels[] = {cs_numbers_named(fields, "alignments3D/psize_A", 1),
                                      cs_numbers_named(fields, "blob/psize_A", 1)};
    for (int axis = 0; axis < 2 && shift.field; axis++) {
        double *column =
            table_set_numbers(table, axis == 0 ? "rlnOriginXAngst" : "rlnOriginYAngst");
        if (!column)
            return false;
        for (int64_t row = 0; row < table->rows; row++) {
            double pixel = 0;
            for (size_t i = 0; i < COUNT_OF(pixels) && pixel == 0; i++)
                pixel = pixels[i].field ? cs_number(pixels[i], row, 0) : 0;
            column[row] = pixel == 0 ? NAN : rounded(pixel * cs_number(shift, row, axis));
        }
    }
    return true;
}

/* Without a CTF there are no optics groups, and each row has its own pixel size. */
static bool add_groups(const struct cs_fields *fields, struct table *table, struct table *optics) {
    static const struct translation pixel_size = {
        .field = "blob/psize_A", .column = "rlnImagePixelSize", .factor = 1};
    if (!cs_groups_add(fields, table, optics))
        return false;
    return optics || translate(fields, &pixel_size, table);
}

/* The usual sign is −1, for light particles. Dark ones among them would cancel them. */
static bool add_signs(struct observer *observer, const struct cs_fields *fields,
                      struct table *table) {
    const struct cs_field signs = cs_numbers_named(fields, "blob/sign", 1);
    int64_t dark = 0;
    for (int64_t row = 0; row < table->rows && signs.field; row++)
        dark += cs_number(signs, row, 0) > 0;
    if (dark == table->rows)
        log_warning(observer, "blob/sign says that the particles are dark on light; they are taken "
                              "as they are, so their density comes out negative");
    if (dark == 0 || dark == table->rows)
        return true;
    double *column = table_set_numbers(table, "rlnCtfScalefactor");
    for (int64_t row = 0; row < table->rows && column; row++)
        column[row] = cs_number(signs, row, 0) > 0 ? -1 : 1;
    return column != NULL;
}

/* Integers stay even if they are translated, as people select by them. */
static bool is_translated(const struct npy_field *field) {
    static const char *const others[] = {
        "blob/path",         "blob/idx",           "location/micrograph_path",
        "alignments3D/pose", "alignments3D/shift", "alignments3D/psize_A"};
    bool found = cs_groups_take(field->name);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        found |= strcmp(field->name, others[i]) == 0;
    for (size_t i = 0; i < COUNT_OF(of_particles); i++)
        found |= strcmp(field->name, of_particles[i].field) == 0 && field->kind == 'f';
    return found;
}

/* As text, since a double cannot hold all its digits. */
static bool copy_uids(struct cs_field field, const char *name, struct table *table) {
    enum { WIDTH = 21 };
    char *texts = table_set_texts(table, name, WIDTH);
    for (int64_t row = 0; row < table->rows && texts; row++)
        snprintf(texts + row * WIDTH, WIDTH, "%llu",
                 (unsigned long long)npy_bits(field.table, field.field, cs_row(field, row)));
    return texts != NULL;
}

static bool keep_field(struct cs_field field, struct table *table) {
    const struct npy_field *about = field.field;
    char name[sizeof about->name + 32];
    const int length = snprintf(name, sizeof name, "%s", about->name);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    if (npy_is_text(about))
        return copy_texts(field, name, table);
    if (about->kind == 'u' && about->bytes == sizeof(uint64_t) && about->count == 1)
        return copy_uids(field, name, table);
    for (int64_t element = 0; element < about->count; element++) {
        if (about->count > 1)
            snprintf(name + length, sizeof name - (size_t)length, ".%lld", (long long)element);
        double *column = table_set_numbers(table, name);
        if (!column)
            return false;
        for (int64_t row = 0; row < table->rows; row++)
            column[row] = cs_number(field, row, element);
    }
    return true;
}

static bool keep_fields(const struct cs_fields *fields, const struct npy_table *from,
                        struct table *table) {
    bool good = true;
    for (int i = 0; i < from->field_count && good; i++) {
        const struct npy_field *about = &from->fields[i];
        const struct cs_field field = cs_field_named(fields, about->name);
        if (field.field == about && about->kind != 'V' && about->count <= MOST_KEPT_ELEMENTS &&
            !is_translated(about))
            good = keep_field(field, table);
    }
    return good;
}

/* Some programs write the magnification itself, and cryoSPARC its difference from the identity. */
static bool has_effect(struct cs_field field, int64_t rows) {
    const bool is_matrix = text_ends_with(field.field->name, "anisomag");
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < field.field->count; i++) {
            const double value = cs_number(field, row, i);
            if (value != 0 && !(is_matrix && i % 3 == 0 && value == 1))
                return true;
        }
    }
    return false;
}

/* cryoSPARC does not publish the signs and axes of these, and the programs that convert them
 * disagree. A correction with the wrong sign would double the error. */
static void warn_of_aberrations(struct observer *observer, const struct cs_fields *fields) {
    static const char *const names[] = {"ctf/tilt_A", "ctf/shift_A", "ctf/trefoil_A", "ctf/tetra_A",
                                        "ctf/anisomag"};
    char list[128] = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct cs_field field = cs_numbers_named(fields, names[i], 1);
        if (field.field && has_effect(field, fields->own.rows))
            text_append(list, sizeof list, "%s%s", *list ? ", " : "", names[i]);
    }
    if (*list)
        log_warning(
            observer,
            "these corrections in the table are not applied, as cryoSPARC's conventions for "
            "them are not known: %s. This may cost resolution; the same terms are applied "
            "from a STAR file, after RELION's CTF refinement",
            list);
}

static bool name_micrographs(const struct cs_fields *fields, struct table *table) {
    const struct cs_field paths = cs_text_named(fields, "location/micrograph_path");
    return !paths.field || copy_texts(paths, "rlnMicrographName", table);
}

static bool fill_tables(struct observer *observer, const struct cs_fields *fields,
                        struct cs_field stacks, struct cs_field places, struct tables *tables) {
    const bool has_ctf = cs_numbers_named(fields, "ctf/accel_kv", 1).field != NULL;
    struct table *optics = has_ctf ? tables_add(tables, "optics", 0) : NULL;
    struct table *table = tables_add(tables, "particles", fields->own.rows);
    if (!table || (has_ctf && !optics))
        return false;
    bool good = name_images(stacks, places, table) && name_micrographs(fields, table) &&
                add_coordinates(fields, table) && add_angles(fields, table) &&
                add_origins(fields, table) && add_halves(fields, table);
    for (size_t i = 0; i < COUNT_OF(of_particles) && good; i++)
        good = translate(fields, &of_particles[i], table);
    return good && add_groups(fields, table, optics) && add_signs(observer, fields, table) &&
           keep_fields(fields, &fields->own, table) && keep_fields(fields, &fields->passed, table);
}

static status make_tables(struct observer *observer, const struct cs_fields *fields,
                          struct tables *tables) {
    const struct cs_field stacks = cs_text_named(fields, "blob/path");
    const struct cs_field places = cs_numbers_named(fields, "blob/idx", 1);
    if (!stacks.field || !places.field)
        return fail_input("%s lacks the field %s, so it names no particle images; if its job has "
                          "another .cs file of the particles, give that with --passthrough",
                          fields->path, stacks.field ? "blob/idx" : "blob/path");
    if (fields->own.rows == 0)
        return fail_input("%s has no particles: its table is empty", fields->path);
    if (!fill_tables(observer, fields, stacks, places, tables))
        return fail_input("%s: %s", fields->path, status_message());
    warn_of_aberrations(observer, fields);
    return STATUS_OK;
}

status cryosparc_read(struct observer *observer, const char *path, const char *passthrough,
                      struct tables *tables) {
    struct cs_fields fields;
    status result = cs_fields_open(path, passthrough, &fields);
    if (!result)
        result = make_tables(observer, &fields, tables);
    cs_fields_close(&fields);
    return result;
}
