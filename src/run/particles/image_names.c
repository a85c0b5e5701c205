#include "run/particles/image_names.h"

#include "core/memory.h"
#include "io/file/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool image_names_keep_originals(struct table *table) {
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

/* By their paths from the working folder. */
static bool name_stacks(struct particle_file *file) {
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

/* RELION takes a file's format from what follows its last colon, or else from its ending. */
static bool is_stack_to_relion(const char *path) {
    const char *ending = strrchr(path, '.');
    if (strchr(path, ':'))
        return text_ends_with(path, ":mrcs");
    return ending && strcasecmp(ending, ".mrcs") == 0;
}

/* A name with no number is a file of one image, and needs no mark. `spelled` has room for one. */
static void spell_for_relion(const char *name, char *spelled, size_t room) {
    const int digits = (int)strspn(name, "0123456789");
    const bool is_numbered = digits > 0 && name[digits] == '@';
    const int prefix = is_numbered ? digits + 1 : 0;
    const char *path = name + prefix + (name[prefix] == '>');
    const char *mark = "";
    if (is_numbered && !is_stack_to_relion(path))
        mark = text_ends_with(path, ":mrc") ? "s" : ":mrcs";
    snprintf(spelled, room, "%.*s%s%s", prefix, name, path, mark);
}

static bool spell_all_for_relion(struct table *table) {
    const char **names = table_find(table, "rlnImageName")->texts;
    int64_t width = 0;
    for (int64_t row = 0; row < table->rows; row++)
        width = larger(width, (int64_t)(strlen(names[row]) + sizeof ":mrcs"));
    char *spelled = memory_zeroed(table->rows, (size_t)width);
    if (!spelled) {
        status_set_message("out of memory for the images' names");
        return false;
    }
    for (int64_t row = 0; row < table->rows; row++)
        spell_for_relion(names[row], spelled + row * width, (size_t)width);
    char *column = table_set_texts(table, "rlnImageName", width);
    if (column)
        memcpy(column, spelled, (size_t)(table->rows * width));
    free(spelled);
    return column != NULL;
}

bool image_names_set(struct particle_file *file, const char *star_path, const char *new_stack) {
    bool good = true;
    if (new_stack)
        good = image_names_keep_originals(file->table) &&
               !particle_name_images(file->table, new_stack);
    else if (!names_still_lead(file, star_path))
        good = name_stacks(file);
    return good && spell_all_for_relion(file->table);
}

bool image_names_point_at_stacks(struct particle_file *file) {
    return name_stacks(file) && spell_all_for_relion(file->table);
}
