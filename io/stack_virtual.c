/* Maps a virtual dataset onto its sources. */
#include "core/numbers.h"
#include "core/text.h"
#include "io/files.h"
#include "io/stack.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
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
        result = source_describe(dataset, false, &source);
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

/* True if a selection of any form, which is not unlimited, reaches past the source's end. */
static bool reaches_past(hid_t space, const struct source *source) {
    hsize_t low[H5S_MAX_RANK] = {0};
    hsize_t high[H5S_MAX_RANK] = {0};
    if (H5Sget_select_type(space) == H5S_SEL_ALL ||
        H5Sget_simple_extent_ndims(space) != source->rank ||
        H5Sget_select_bounds(space, low, high) < 0)
        return false;
    for (int axis = 0; axis < source->rank; axis++)
        if (high[axis] != H5S_UNLIMITED &&
            high[axis] >= (hsize_t)source->shape[3 - source->rank + axis])
            return true;
    return false;
}

static status add_box(struct stack *stack, const struct box *to, const struct box *from) {
    struct segment segment = {.source = stack->source_count - 1};
    memcpy(segment.origin, to->start, sizeof to->start);
    memcpy(segment.shape, to->shape, sizeof to->shape);
    memcpy(segment.from, from->start, sizeof from->start);
    return stack_add_segment(stack, &segment);
}

/* What a short source has along its first axis is kept, and the rest becomes a hole. */
static status add_short_box(struct stack *stack, struct box to, const struct box *from) {
    const struct source *source = &stack->sources[stack->source_count - 1];
    bool fits = true;
    for (int axis = 1; axis < 3; axis++)
        fits &= from->shape[axis] == to.shape[axis] &&
                from->start[axis] + from->shape[axis] <= source->shape[axis];
    struct box kept = to;
    kept.shape[0] = fits ? clamped(source->shape[0] - from->start[0], 0, to.shape[0]) : 0;
    to.start[0] += kept.shape[0];
    to.shape[0] -= kept.shape[0];
    const status result = stack_add_hole(stack, to.start, to.shape);
    return result || kept.shape[0] == 0 ? result : add_box(stack, &kept, from);
}

/* Maps the last source. `to` is NULL if the `wanted` elements that it gives form no box. */
static status map_source(hid_t from_space, const struct box *to, int64_t wanted,
                         struct stack *stack, bool *plain) {
    const struct source *source = &stack->sources[stack->source_count - 1];
    struct box from;
    const bool from_box = selected_box(from_space, source, &from);
    if (reaches_past(from_space, source) ||
        (from_box && wanted > from.shape[0] * from.shape[1] * from.shape[2])) {
        const status result = fail_input("%s in %s is shorter than the part taken from it",
                                         source->name, source->path);
        return to && from_box ? add_short_box(stack, *to, &from) : result;
    }
    *plain &= to && from_box && memcmp(to->shape, from.shape, sizeof from.shape) == 0;
    return *plain && to ? add_box(stack, to, &from) : STATUS_OK;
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
    const hid_t to_space = H5Pget_virtual_vspace(properties, index);
    struct box to;
    const bool is_box = selected_box(to_space, whole, &to);
    const int64_t wanted = H5Sget_select_npoints(to_space);
    h5_close(to_space);
    status result = add_source(whole, file_name, name, stack);
    if (result)
        return result == STATUS_BAD_INPUT && is_box ? stack_add_hole(stack, to.start, to.shape)
                                                    : result;
    const hid_t from_space = H5Pget_virtual_srcspace(properties, index);
    result = map_source(from_space, is_box ? &to : NULL, wanted, stack, plain);
    h5_close(from_space);
    return result;
}

/* HDF5 reads a bad source as zeros, and so too those that it has no descriptors left to open. */
static status check_for_library(const struct stack *stack) {
    enum { OWN_FILES = 256 }; /* ours, MPI's, and dozens of the GPU driver's */
    if (stack->hole_count > 0)
        return fail_input("%s", stack->holes->cause);
    int64_t files = 0;
    for (int64_t i = 0; i < stack->source_count; i++)
        files += i == 0 || strcmp(stack->sources[i].path, stack->sources[i - 1].path) != 0;
    struct rlimit limit;
    const rlim_t needed = (rlim_t)files + OWN_FILES;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_cur ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){needed, limit.rlim_max}) == 0)
        return STATUS_OK;
    return fail_input(
        "its %lld interleaved sources must all be open at once; raise `ulimit -n` to %lld",
        (long long)files, (long long)needed);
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
    if (!result && !plain)
        result = check_for_library(stack);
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
