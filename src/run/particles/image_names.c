#include "run/particles/image_names.h"

#include "io/file/paths.h"

#include <stdio.h>
#include <stdlib.h>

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

/* By their paths from the working folder, with the `mark` after any that does not end in .mrcs. */
static bool name_stacks(struct particle_file *file, const char *mark) {
    const struct particle_stacks *stacks = &file->stacks;
    int64_t width = 0;
    for (int32_t i = 0; i < stacks->count; i++)
        width = larger(width, (int64_t)strlen(stacks->list[i].path) + 24);
    char *names = table_set_texts(file->table, "rlnImageName", width);
    if (!names)
        return false;
    for (int64_t row = 0; row < file->set.count; row++) {
        const struct image_place place = stacks->places[row];
        const char *path = stacks->list[place.stack].path;
        snprintf(names + row * width, (size_t)width, "%06lld@%s%s", (long long)place.index + 1,
                 path, text_ends_with(path, ".mrcs") ? "" : mark);
    }
    return true;
}

bool image_names_set(struct particle_file *file, const char *star_path, const char *new_stack) {
    if (new_stack)
        return image_names_keep_originals(file->table) &&
               !particle_name_images(file->table, new_stack);
    if (names_still_lead(file, star_path))
        return true;
    return name_stacks(file, "");
}

bool image_names_point_at_stacks(struct particle_file *file) {
    return name_stacks(file, ":mrcs");
}
