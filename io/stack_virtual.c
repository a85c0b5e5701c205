/* Maps a virtual dataset onto its sources. */
#include "core/numbers.h"
#include "core/text.h"
#include "io/files.h"
#include "io/stack.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct box {
    int64_t start[3], shape[3];
};

/* False if the selection is not one whole box. */
static bool selected_box(hid_t space, const struct source *of, struct box *box) {
    *box = (struct box){.shape = {of->shape[0], of->shape[1], of->shape[2]}};
    if (H5Sget_select_type(space) == H5S_SEL_ALL)
        return true;
    hsize_t low[H5S_MAX_RANK] = {0};
    hsize_t high[H5S_MAX_RANK] = {0};
    const int skip = 3 - of->rank;
    if (H5Sget_simple_extent_ndims(space) != of->rank || H5Sget_select_bounds(space, low, high) < 0)
        return false;
    int64_t elements = 1;
    for (int axis = skip; axis < 3; axis++) {
        if (high[axis - skip] > INT32_MAX)
            return false;
        box->start[axis] = (int64_t)low[axis - skip];
        box->shape[axis] = (int64_t)high[axis - skip] + 1 - box->start[axis];
        elements = checked_product(elements, box->shape[axis]);
    }
    return H5Sget_select_npoints(space) == elements;
}

/* In a source's name "%%" stands for "%". False for a pattern, which names many sources. */
static bool unescape(char *name) {
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (*from == '%' && *++from != '%')
            return false;
        *to++ = *from;
    }
    *to = '\0';
    return true;
}

/* Looks where HDF5 does: at an absolute path, beside the virtual file, and in the working folder.
 */
static char *locate(const char *virtual_path, const char *name) {
    if (strcmp(name, ".") == 0)
        return strdup(virtual_path);
    if (name[0] == '/' && access(name, F_OK) == 0)
        return strdup(name);
    const char *relative = name[0] == '/' ? path_name(name) : name;
    const char *prefix = getenv("HDF5_VDS_PREFIX");
    char *folder = path_folder(virtual_path);
    const char *const places[] = {prefix, folder, "."};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
        found = places[i] ? text_format("%s/%s", places[i], relative) : NULL;
        if (found && access(found, F_OK) != 0) {
            free(found);
            found = NULL;
        }
    }
    free(folder);
    return found;
}

/* Adds the source, unless it is the last one again. */
static status add_source(const struct source *whole, const char *file_name, const char *name,
                         struct stack *stack) {
    char *path = locate(whole->path, file_name);
    if (!path)
        return fail_input("the file %s is missing", file_name);
    const struct source *last =
        stack->source_count ? &stack->sources[stack->source_count - 1] : NULL;
    if (last && strcmp(last->path, path) == 0 && strcmp(last->name, name) == 0) {
        free(path);
        return STATUS_OK;
    }
    hid_t file;
    hid_t dataset = H5I_INVALID_HID;
    status result = h5_open_file(path, &file);
    if (!result)
        result = h5_open_dataset(file, path, name, &dataset);
    if (!result) {
        struct source source;
        result = source_describe(dataset, &source);
        if (!result && source.type != whole->type)
            source_leave_to_library(&source, whole->type);
        if (result)
            source_close(&source);
        else
            result = stack_add_source(stack, &source);
    }
    h5_close(dataset);
    h5_close(file);
    free(path);
    return result;
}

/* Sets `*plain` to false if the mapping is not from a box to a box of the same shape. */
static status add_mapping(hid_t properties, size_t index, const struct source *whole,
                          struct stack *stack, bool *plain) {
    char file_name[PATH_MAX] = "";
    char name[PATH_MAX] = "";
    H5Pget_virtual_filename(properties, index, file_name, sizeof file_name);
    H5Pget_virtual_dsetname(properties, index, name, sizeof name);
    if (!unescape(file_name) || !unescape(name)) {
        *plain = false;
        return STATUS_OK;
    }
    status result = add_source(whole, file_name, name, stack);
    if (result)
        return result;
    const struct source *source = &stack->sources[stack->source_count - 1];
    const hid_t to_space = H5Pget_virtual_vspace(properties, index);
    const hid_t from_space = H5Pget_virtual_srcspace(properties, index);
    struct box to;
    struct box from;
    const bool is_box = selected_box(to_space, whole, &to);
    const bool from_box = selected_box(from_space, source, &from);
    int64_t wanted = H5Sget_select_npoints(to_space);
    for (int axis = 0; axis < 3 && from_box; axis++)
        if (from.start[axis] + from.shape[axis] > source->shape[axis])
            wanted = INT64_MAX;
    h5_close(to_space);
    h5_close(from_space);
    if (from_box && wanted > from.shape[0] * from.shape[1] * from.shape[2])
        return fail_input("%s in %s is shorter than the part taken from it; was the scan aborted?",
                          name, source->path);
    *plain &= is_box && from_box && memcmp(to.shape, from.shape, sizeof to.shape) == 0;
    if (!*plain)
        return STATUS_OK;
    struct segment segment = {.source = stack->source_count - 1};
    memcpy(segment.origin, to.start, sizeof to.start);
    memcpy(segment.shape, to.shape, sizeof to.shape);
    memcpy(segment.from, from.start, sizeof from.start);
    return stack_add_segment(stack, &segment);
}

status stack_map_virtual(hid_t dataset, const struct source *whole, struct stack *stack) {
    const hid_t properties = H5Dget_create_plist(dataset);
    size_t count = 0;
    H5Pget_virtual_count(properties, &count);
    bool plain = true;
    status result = count > 0 ? STATUS_OK : fail_input("it has no sources");
    for (size_t i = 0; i < count && !result; i++)
        result = add_mapping(properties, i, whole, stack, &plain);
    h5_close(properties);
    if (result)
        return fail_as(result, "%s: %s is a virtual dataset, and %s", whole->path, whole->name,
                       status_message());
    int64_t covered = 0;
    for (int64_t i = 0; i < stack->segment_count; i++)
        covered +=
            stack->segments[i].shape[0] * stack->segments[i].shape[1] * stack->segments[i].shape[2];
    stack->has_gaps = plain && covered != whole->shape[0] * whole->shape[1] * whole->shape[2];
    /* With no segments, the dataset is read through HDF5. */
    if (!plain) {
        stack->hidden = stack->sources;
        stack->hidden_count = stack->source_count;
        stack->sources = NULL;
        stack->source_count = stack->segment_count = 0;
    }
    return STATUS_OK;
}
