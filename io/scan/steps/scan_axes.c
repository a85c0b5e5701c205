#include "io/scan/steps/scan_axes.h"

#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/scan/layouts/scan_layout.h"

#include <stdlib.h>
#include <strings.h>

/* Sets a stack's order from text such as "theta:y:x"; false if that names no order. */
static bool order_from_text(const char *text, int rank, int order[3]) {
    int found[3] = {-1, -1, -1};
    int axis = 3 - rank;
    for (text += strspn(text, ":, "); *text && axis < 3; text += strspn(text, ":, ")) {
        const size_t length = strcspn(text, ":, ");
        if (strncasecmp(text, "theta", 5) == 0)
            found[AXIS_FRAME] = axis;
        else if (length == 1 && strchr("yY", *text))
            found[AXIS_ROW] = axis;
        else if (length == 1 && strchr("xX", *text))
            found[AXIS_COLUMN] = axis;
        text += length;
        axis++;
    }
    if (rank == 2 && found[AXIS_ROW] < 0)
        found[AXIS_ROW] = 0;
    if (*text || found[AXIS_FRAME] < 0 || found[AXIS_ROW] < 0 || found[AXIS_COLUMN] < 0)
        return false;
    memcpy(order, found, sizeof found);
    return true;
}

/* Flats and darks with no order of their own follow the projections', if only that fits. */
static void follow_projections(const struct stack *projections, struct stack *stack) {
    const bool fits = stack_length(stack, AXIS_ROW) == stack_length(projections, AXIS_ROW) &&
                      stack_length(stack, AXIS_COLUMN) == stack_length(projections, AXIS_COLUMN);
    const int *order = projections->order;
    const bool would_fit =
        stack->shape[order[AXIS_ROW]] == stack_length(projections, AXIS_ROW) &&
        stack->shape[order[AXIS_COLUMN]] == stack_length(projections, AXIS_COLUMN);
    if (stack->rank == 2 && projections->inner > 0 && stack_length(projections, AXIS_ROW) == 1)
        order_from_text("theta:x", 2, stack->order);
    else if (would_fit && (!fits || stack->rank == 3))
        memcpy(stack->order, order, sizeof stack->order);
}

/* True for the axes of a time series, which begin with the time. */
static bool names_time(const char *axes) {
    return axes && (strncasecmp(axes, "time", 4) == 0 || strncasecmp(axes, "t:", 2) == 0);
}

static status order_series(const struct place *place, const char *axes, struct stack *stack) {
    const int rank = stack->series_rank;
    int order[3] = {0};
    if (order_from_text(axes + strcspn(axes, ":, "), rank - 1, order) &&
        order[AXIS_FRAME] == 4 - rank) {
        if (rank == 4)
            memcpy(stack->order, order, sizeof order);
        return STATUS_OK;
    }
    return fail_input("%s: '%s' does not name the %d axes of %s; a time series is time:theta:y:x, "
                      "or time:theta:x for one row",
                      place->path, axes, rank, stack->label);
}

static status order_projections(const struct scan_opening *opening, const struct place *place,
                                const char *axes, struct stack *stack) {
    const char *asked = opening->request->axes;
    if (stack->inner > 0)
        return order_series(place, asked ? asked : axes, stack);
    if (asked && !order_from_text(asked, stack->rank, stack->order))
        return fail_input("--axes %s does not name the %d axes of %s; give theta, y and x in the "
                          "file's order, as in y:theta:x",
                          asked, stack->rank, stack->label);
    if (asked)
        return STATUS_OK;
    const char *usual = stack->rank == 2 ? "theta:x" : "theta:y:x";
    if (order_from_text(*axes ? axes : usual, stack->rank, stack->order) ||
        opening->layout->has_fixed_axes)
        return STATUS_OK;
    return fail_input("%s: %s has the axes '%s', which is no order of theta, y and x; give the "
                      "order with --axes",
                      place->path, stack->label, axes);
}

static void order_calibration(const struct scan_opening *opening, const char *axes,
                              struct stack *stack) {
    const bool has_own_order =
        !opening->request->axes && stack->rank != 2 && order_from_text(axes, 3, stack->order);
    if (!has_own_order)
        follow_projections(&opening->file->stacks[ROLE_PROJECTION], stack);
}

status scan_axes_set_order(const struct scan_opening *opening, const struct place *place,
                           enum frame_role role, struct stack *stack) {
    char *attribute = h5_read_text(place->handle, place->name, "axes");
    const char *axes = attribute ? attribute : "";
    status result = STATUS_OK;
    if (role == ROLE_PROJECTION)
        result = order_projections(opening, place, axes, stack);
    else
        order_calibration(opening, axes, stack);
    free(attribute);
    return result;
}

status scan_axes_order_images(const struct scan_opening *opening, enum frame_role role,
                              struct stack *stack) {
    const struct stack *projections = &opening->file->stacks[ROLE_PROJECTION];
    const char *asked = opening->request->axes;
    if (role != ROLE_PROJECTION) {
        if (stack_length(stack, AXIS_ROW) != stack_length(projections, AXIS_ROW) ||
            stack_length(stack, AXIS_COLUMN) != stack_length(projections, AXIS_COLUMN))
            follow_projections(projections, stack);
        return STATUS_OK;
    }
    if (!asked || order_from_text(asked, 3, stack->order) ||
        (stack->shape[0] == 1 && order_from_text(asked, 2, stack->order)))
        return STATUS_OK;
    return fail_input("--axes %s does not name the axes of %s; give theta, y and x for the files, "
                      "their rows and their columns, as in y:theta:x for sinograms",
                      asked, stack->label);
}

/* Flats and darks with a time axis are averaged over it. */
bool scan_axes_have_time(const struct scan_opening *opening, const struct place *place,
                         enum frame_role role) {
    int64_t shape[3];
    if (role != ROLE_PROJECTION)
        return opening->file->stacks[ROLE_PROJECTION].inner > 0 &&
               h5_shape(place->handle, place->name, shape) == 4;
    char *axes =
        opening->layout->has_fixed_axes ? NULL : h5_read_text(place->handle, place->name, "axes");
    const bool has_time = names_time(opening->request->axes ? opening->request->axes : axes);
    free(axes);
    return has_time;
}
