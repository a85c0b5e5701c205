#include "run/particles/star_table.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "io/text/name_map.h"

#include <stdio.h>
#include <stdlib.h>

/* RELION takes these from an optics group alone. It will not read a group without the first three;
 * where the particles lack those, there is no CTF for the placeholders to affect. */
static const struct {
    const char *name;
    double placeholder; /* 0 if the column may be left out */
} of_groups[] = {{.name = "rlnVoltage", .placeholder = 300},
                 {.name = "rlnSphericalAberration", .placeholder = 2.7},
                 {.name = "rlnAmplitudeContrast", .placeholder = 0.1},
                 {.name = "rlnBeamTiltX"},
                 {.name = "rlnBeamTiltY"},
                 {.name = "rlnCtfDataAreCtfPremultiplied"}};

static int box_of_row(const struct particle_set *set, int64_t row) {
    return set->has_mixed_boxes ? set->groups[set->particles[row].group].box : set->box;
}

/* Rows that agree in those and in their sizes get one rlnOpticsGroup. Gives the number of
 * groups, with each one's first row in `first_rows`; 0 on failure. */
static int64_t number_groups(const struct particle_file *file, int64_t *first_rows) {
    double *numbers = table_set_numbers(file->table, "rlnOpticsGroup");
    const struct column *columns[COUNT_OF(of_groups)];
    for (size_t i = 0; i < COUNT_OF(of_groups); i++)
        columns[i] = table_find(file->table, of_groups[i].name);
    struct name_map known = {0};
    int64_t count = 0;
    bool good = numbers != NULL;
    for (int64_t row = 0; row < file->table->rows && good; row++) {
        double values[COUNT_OF(of_groups) + 2] = {particle_own_pixel_size(&file->set, row),
                                                  box_of_row(&file->set, row)};
        for (size_t i = 0; i < COUNT_OF(of_groups); i++)
            if (columns[i])
                column_number(columns[i], row, &values[i + 2]);
        char key[24];
        snprintf(key, sizeof key, "%llx", (unsigned long long)hash_bytes(1, values, sizeof values));
        int64_t group = name_map_get(&known, key);
        if (group < 0) {
            group = count++;
            first_rows[group] = row;
            good = !name_map_set(&known, key, group);
        }
        numbers[row] = (double)group + 1;
    }
    name_map_free(&known);
    return good ? count : 0;
}

static bool describe_groups(const struct particle_file *file, const int64_t *first_rows) {
    struct table *optics = file->optics;
    double *pixel_sizes = NULL;
    if (particle_name_groups(optics))
        pixel_sizes = table_set_numbers(optics, "rlnImagePixelSize");
    double *boxes = pixel_sizes ? table_set_numbers(optics, "rlnImageSize") : NULL;
    if (!boxes)
        return false;
    for (int64_t group = 0; group < optics->rows; group++) {
        pixel_sizes[group] = particle_own_pixel_size(&file->set, first_rows[group]);
        boxes[group] = box_of_row(&file->set, first_rows[group]);
    }
    for (size_t i = 0; i < COUNT_OF(of_groups); i++) {
        const struct column *own = table_find(file->table, of_groups[i].name);
        if (!own && of_groups[i].placeholder == 0)
            continue;
        double *values = table_set_numbers(optics, of_groups[i].name);
        if (!values)
            return false;
        for (int64_t group = 0; group < optics->rows; group++)
            if (!own || !column_number(own, first_rows[group], &values[group]))
                values[group] = of_groups[i].placeholder;
    }
    return table_fill(optics, "rlnImageDimensionality", 2);
}

/* Gives a table that had no optics groups a table of them, ahead of it. */
static bool add_optics(struct particle_file *file) {
    int64_t *first_rows = memory_zeroed(file->table->rows, sizeof *first_rows);
    if (!first_rows) {
        status_set_message("out of memory for the optics groups");
        return false;
    }
    const int64_t count = number_groups(file, first_rows);
    if (count > 0)
        file->optics = tables_add(&file->tables, "optics", count);
    if (file->optics) {
        file->tables.list[file->tables.count - 1] = file->tables.list[0];
        file->tables.list[0] = file->optics;
    }
    const bool good = file->optics && describe_groups(file, first_rows);
    free(first_rows);
    return good;
}

/* A table in the form of RELION 3.0 stays in it, with its origins in pixels. Mixed pixel sizes are
 * right as they are. */
static bool set_sizes(struct particle_file *file, bool has_new_pixel_size) {
    const bool has_old_form = !file->optics && table_find(file->table, "rlnMagnification") &&
                              table_find(file->table, "rlnDetectorPixelSize");
    if (has_old_form && !has_new_pixel_size)
        return true;
    if (!file->optics && !add_optics(file))
        return false;
    if (file->set.has_mixed_pixels)
        return true;
    const double pixel = particle_pixel_size(&file->set);
    if (table_find(file->table, "rlnImagePixelSize") &&
        !table_fill(file->table, "rlnImagePixelSize", pixel))
        return false;
    return table_fill(file->optics, "rlnImagePixelSize", pixel) &&
           (file->set.has_mixed_boxes || table_fill(file->optics, "rlnImageSize", file->set.box));
}

/* So that the output needs no --phase-flipped of its own. */
static bool mark_flipped(struct particle_file *file) {
    static const char name[] = "rlnCtfDataArePhaseFlipped";
    const bool goes_in_optics = file->optics && !table_find(file->table, name);
    return table_fill(goes_in_optics ? file->optics : file->table, name, 1);
}

bool star_table_set_optics(struct particle_file *file, const struct particle_settings *settings) {
    if (!set_sizes(file, settings->angpix != 0))
        return false;
    return !settings->phase_flipped || mark_flipped(file);
}

bool star_table_origins_in_angstroms(struct particle_file *file) {
    static const char *const names[2][2] = {{"rlnOriginX", "rlnOriginXAngst"},
                                            {"rlnOriginY", "rlnOriginYAngst"}};
    struct table *table = file->table;
    for (int axis = 0; axis < 2 && file->optics; axis++) {
        if (!table_find(table, names[axis][0]) || table_find(table, names[axis][1]))
            continue;
        double *angstroms = table_set_numbers(table, names[axis][1]);
        if (!angstroms)
            return false;
        const struct column *pixels = table_find(table, names[axis][0]);
        for (int64_t row = 0; row < table->rows; row++) {
            double origin = 0;
            const double pixel = particle_own_pixel_size(&file->set, row);
            angstroms[row] =
                column_number(pixels, row, &origin) ? round(1e6 * origin * pixel) / 1e6 : NAN;
        }
    }
    return true;
}
