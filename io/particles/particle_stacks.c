#include "io/particles/particle_stacks.h"

#include "core/memory.h"
#include "io/file/files.h"
#include "io/particles/particle_box.h"
#include "io/text/json.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

char *particle_locate(const char *star_path, const char *name) {
    if (access(name, F_OK) == 0)
        return strdup(name);
    char *relative = name[0] == '/' ? NULL : path_folder(star_path);
    char *folder = relative ? realpath(relative, NULL) : NULL;
    char *found = NULL;
    for (char *end = folder ? folder + strlen(folder) : NULL; end && !found;
         end = strrchr(folder, '/')) {
        *end = '\0';
        found = text_format("%s/%s", folder, name);
        if (found && access(found, F_OK) != 0) {
            free(found);
            found = NULL;
        }
    }
    free(folder);
    free(relative);
    return found;
}

/* The stack that was written with the table may have moved with it. */
static char *locate_companion(const char *star_path, const char *name) {
    char *stem = path_stem(star_path);
    const char *own = stem ? path_name(stem) : NULL;
    const char *ending =
        own && name_matches(path_name(name), own, "") ? path_name(name) + strlen(own) : "";
    char *found = strcmp(ending, ".mrcs") == 0 || strcmp(ending, "_images.mrcs") == 0
                      ? text_format("%s%s", stem, ending)
                      : NULL;
    free(stem);
    if (found && access(found, F_OK) == 0)
        return found;
    free(found);
    return NULL;
}

/* Allocates the name without cryoSPARC's mark of a relative path, and RELION's of a format. */
static char *plain_name(const char *name) {
    const bool is_plain = access(name, F_OK) == 0;
    name += !is_plain && *name == '>';
    const bool has_format =
        !is_plain && (text_ends_with(name, ":mrcs") || text_ends_with(name, ":mrc"));
    return has_format ? strndup(name, (size_t)(strrchr(name, ':') - name)) : strdup(name);
}

static status find_stack(struct observer *observer, struct table_source source, const char *cell,
                         char **path) {
    char *name = plain_name(cell);
    char *companion = name && source.is_star ? locate_companion(source.path, name) : NULL;
    *path = name ? particle_locate(source.path, name) : NULL;
    if (*path && companion && !path_same(*path, companion))
        log_warning(observer, "the images are read from %s, not from %s beside the table", *path,
                    companion);
    if (*path)
        free(companion);
    else
        *path = companion;
    free(name);
    if (!*path)
        return fail_input("the stack %s is missing; it was looked for from the working folder, the "
                          "table's folder and those above it",
                          cell);
    return STATUS_OK;
}

static status add_stack(struct observer *observer, struct table_source source, const char *name,
                        struct particle_stacks *stacks) {
    const bool may_be_full = (stacks->count & (stacks->count - 1)) == 0;
    if (may_be_full) {
        struct mrc_stack *list =
            realloc(stacks->list, (size_t)(2 * stacks->count + 1) * sizeof *list);
        if (!list)
            return fail_memory("the list of stacks");
        stacks->list = list;
    }
    const struct mrc_stack *first = &stacks->list[0];
    struct mrc_stack *stack = &stacks->list[stacks->count];
    status result = find_stack(observer, source, name, &stack->path);
    if (result)
        return result;
    stacks->count++;
    result = mrc_describe(stack->path, &stack->header);
    if (!result)
        result = particle_check_box(stack->path, stack->header.rows, stack->header.columns);
    if (result)
        return result;
    const bool has_one_type = stack == first || stack->header.type == stacks->type;
    stacks->type = has_one_type ? stack->header.type : SAMPLE_FLOAT32;
    stacks->box = (int)larger(stacks->box, stack->header.columns);
    return STATUS_OK;
}

/* `known` maps a stack's name to its number. A name with no "N@" is a file of one image. */
static status place_image(struct observer *observer, struct table_source source, const char *cell,
                          json_t *known, struct particle_stacks *stacks,
                          struct image_place *place) {
    const size_t digits = strspn(cell, "0123456789");
    const bool is_numbered = digits > 0 && cell[digits] == '@';
    const int64_t number = is_numbered ? strtoll(cell, NULL, 10) : 1;
    const char *name = is_numbered ? cell + digits + 1 : cell;
    const json_t *seen = json_object_get(known, name);
    const int32_t index = seen ? (int32_t)json_integer_value(seen) : stacks->count;
    if (!seen) {
        const status result = add_stack(observer, source, name, stacks);
        if (result)
            return result;
        json_object_set_new_nocheck(known, name, json_integer(index));
    }
    const struct mrc_stack *stack = &stacks->list[index];
    const bool lacks_number = !is_numbered && stack->header.sections > 1;
    if (number < 1 || number > stack->header.sections || lacks_number)
        return fail_input("'%s' is not one of the %lld images of %s, which count from 1@", cell,
                          (long long)stack->header.sections, stack->path);
    *place = (struct image_place){.stack = index, .index = (int32_t)number - 1};
    return STATUS_OK;
}

status particle_stacks_find(struct observer *observer, struct table_source source,
                            const struct table *table, struct particle_stacks *stacks) {
    const struct column *names = table_find(table, "rlnImageName");
    assert(names && names->texts);
    *stacks = (struct particle_stacks){0};
    json_t *known = json_object();
    stacks->places = memory_zeroed(table->rows, sizeof *stacks->places);
    status result = known && stacks->places ? STATUS_OK : fail_memory("the list of images");
    for (int64_t row = 0; row < table->rows && !result; row++) {
        result =
            place_image(observer, source, names->texts[row], known, stacks, &stacks->places[row]);
        if (result)
            status_set_message("%s, row %lld: %s", source.path,
                               (long long)(source.selected ? source.selected[row] : row) + 1,
                               status_message());
    }
    json_decref(known);
    return result;
}

status particle_stacks_read(const struct particle_stacks *stacks, struct range rows, char *target) {
    const int64_t image_bytes = (int64_t)stacks->box * stacks->box * sample_bytes(stacks->type);
    status result = STATUS_OK;
    for (int64_t row = rows.start, count = 0; row < rows.stop && !result; row += count) {
        const struct image_place *first = &stacks->places[row];
        const struct mrc_stack *stack = &stacks->list[first->stack];
        const bool fills_slots = stack->header.columns == stacks->box;
        count = 1;
        while (fills_slots && row + count < rows.stop && first[count].stack == first->stack &&
               first[count].index == first->index + count)
            count++;
        result = mrc_read(stack->path, &stack->header, first->index, count, stacks->type,
                          target + (row - rows.start) * image_bytes);
    }
    return result;
}

void particle_stacks_free(struct particle_stacks *stacks) {
    for (int32_t i = 0; i < stacks->count; i++)
        free(stacks->list[i].path);
    free(stacks->list);
    free(stacks->places);
    *stacks = (struct particle_stacks){0};
}
