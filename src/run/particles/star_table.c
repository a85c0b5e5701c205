#include "run/particles/star_table.h"

#include "io/file/files.h"

#include <stdio.h>
#include <stdlib.h>

/* Gives a table that had no optics one group, ahead of it. RELION will not read a group without a
 * voltage and a Cs; where the particles have none, there is no CTF for these to affect. */
static bool add_optics(struct particle_file *file) {
    static const char *const names[] = {"rlnVoltage", "rlnSphericalAberration",
                                        "rlnAmplitudeContrast"};
    static const double placeholders[] = {300, 2.7, 0.1};

    struct table *optics = file->optics = tables_add(&file->tables, "optics", 1);
    char *name = optics ? table_set_texts(optics, "rlnOpticsGroupName", 16) : NULL;
    if (!name)
        return false;
    text_append(name, 16, "opticsGroup1");
    file->tables.list[file->tables.count - 1] = file->tables.list[0];
    file->tables.list[0] = optics;
    bool good = table_fill(optics, "rlnOpticsGroup", 1) &&
                table_fill(file->table, "rlnOpticsGroup", 1) &&
                table_fill(optics, "rlnImageDimensionality", 2);
    for (size_t i = 0; i < COUNT_OF(names) && good; i++) {
        const struct column *own = table_find(file->table, names[i]);
        double value = 0;
        good = table_fill(optics, names[i],
                          own && column_number(own, 0, &value) ? value : placeholders[i]);
    }
    return good;
}

/* A table in the form of RELION 3.0 stays in it, with its origins in pixels. Mixed pixel sizes are
 * right as they are. */
static bool set_sizes(struct particle_file *file, bool has_new_pixel_size) {
    const bool has_old_form = !file->optics && table_find(file->table, "rlnMagnification") &&
                              table_find(file->table, "rlnDetectorPixelSize");
    if (file->set.has_mixed_pixels || (has_old_form && !has_new_pixel_size))
        return true;
    if (!file->optics && !add_optics(file))
        return false;
    const double pixel = particle_pixel_size(&file->set);
    if (table_find(file->table, "rlnImagePixelSize") &&
        !table_fill(file->table, "rlnImagePixelSize", pixel))
        return false;
    return table_fill(file->optics, "rlnImagePixelSize", pixel) &&
           table_fill(file->optics, "rlnImageSize", file->set.box);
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

bool star_table_set_poses(struct particle_file *file, const struct found_pose *poses,
                          bool has_map) {
    struct table *table = file->table;
    const bool in_angstroms = file->optics || table_find(table, "rlnOriginXAngst");
    const bool in_pixels = !file->optics || table_find(table, "rlnOriginX");
    const struct {
        const char *name;
        bool is_wanted;
    } columns[] = {{"rlnAngleRot", true},
                   {"rlnAngleTilt", true},
                   {"rlnAnglePsi", true},
                   {"rlnOriginXAngst", in_angstroms},
                   {"rlnOriginYAngst", in_angstroms},
                   {"rlnOriginX", in_pixels},
                   {"rlnOriginY", in_pixels},
                   {"rlnClassNumber", !has_map},
                   {"rlnRandomSubset", has_map},
                   {"rlnParticleFigureOfMerit", true}};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!columns[i].is_wanted)
            continue;
        double *column = table_set_numbers(table, columns[i].name);
        if (!column)
            return false;
        for (int64_t row = 0; row < table->rows; row++) {
            const struct found_pose *pose = &poses[row];
            const double pixel = particle_own_pixel_size(&file->set, row);
            const double values[COUNT_OF(columns)] = {pose->angles.rot,
                                                      pose->angles.tilt,
                                                      pose->angles.psi,
                                                      pixel * pose->origin[0],
                                                      pixel * pose->origin[1],
                                                      pose->origin[0],
                                                      pose->origin[1],
                                                      pose->class_number,
                                                      file->set.particles[row].half + 1,
                                                      pose->score};
            /* Adding 0 turns −0 into 0. */
            column[row] = round(1e5 * values[i]) / 1e5 + 0.0;
        }
    }
    return true;
}

bool star_table_keep_original_names(struct table *table) {
    const struct column *names = table_find(table, "rlnImageName");
    return !names || !names->texts || table_find(table, "rlnImageOriginalName") ||
           table_copy_texts(table, "rlnImageName", "rlnImageOriginalName");
}

/* Names that led to their stacks only from the input's folder would not from the output's. */
static bool names_still_lead(const struct particle_file *file, const char *star_path) {
    char *from = path_folder(file->path);
    char *to = path_folder(star_path);
    const bool stays = from && to && path_same(from, to);
    free(from);
    free(to);
    const struct particle_stacks *stacks = &file->stacks;
    const struct column *names = table_find(file->table, "rlnImageName");
    for (int64_t row = 0; row < file->set.count && !stays; row++)
        if (!text_ends_with(names->texts[row], stacks->list[stacks->places[row].stack].path))
            return false;
    return true;
}

bool star_table_set_names(struct particle_file *file, const char *star_path,
                          const char *new_stack) {
    if (new_stack)
        return star_table_keep_original_names(file->table) &&
               !particle_name_images(file->table, new_stack);
    if (names_still_lead(file, star_path))
        return true;
    const struct particle_stacks *stacks = &file->stacks;
    int64_t width = 0;
    for (int32_t i = 0; i < stacks->count; i++)
        width = larger(width, (int64_t)strlen(stacks->list[i].path) + 16);
    char *names = table_set_texts(file->table, "rlnImageName", width);
    if (!names)
        return false;
    for (int64_t row = 0; row < file->set.count; row++) {
        const struct image_place place = stacks->places[row];
        snprintf(names + row * width, (size_t)width, "%06lld@%s", (long long)place.index + 1,
                 stacks->list[place.stack].path);
    }
    return true;
}
