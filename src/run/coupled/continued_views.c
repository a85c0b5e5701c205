#include "run/coupled/continued_views.h"

#include "tomo/passes_run.h"

/* The cylinder stands about the axis's column in the central row, whatever the roll and shifts. */
status continued_views_aim(struct geometry *geometry, double radius, bool joins_halves,
                           struct continuation *continuation) {
    *continuation = (struct continuation){0};
    if (radius == 0)
        return STATUS_OK;
    if (geometry->free_views)
        return fail_input("--sample-diameter needs an axis, so a solver cannot take it with free "
                          "views; describe the scan as an orbit, or leave it out");
    const double axis = geometry->orbit.center;
    const struct measured_edges edges = {.left = (float)axis,
                                         .right = (float)((double)geometry->columns - 1 - axis)};
    const status result = continuation_aim(geometry, edges, radius, joins_halves, continuation);
    if (result)
        return result;
    geometry->columns = continuation->columns;
    geometry->orbit.center = continuation->axis;
    return STATUS_OK;
}

static status fill_view(const struct continuation *continuation, const struct spread_space *rays,
                        struct field *data, int64_t index) {
    struct box box = rays->own;
    box.frames = (struct range){index, index + 1};
    struct array view;
    status result = spread_borrow(rays, data, box, ACCESS_UPDATE, &view);
    if (!result)
        result = passes_begin(rays->device);
    if (result)
        return result;
    continuation_queue(continuation, view);
    result = passes_finish(rays->device, NULL);
    return result ? result : spread_return(rays, data, view);
}

status continued_views_fill(struct continuation continuation, const struct spread_space *rays,
                            struct field *data) {
    if (continuation.radius == 0)
        return STATUS_OK;
    const struct range views = rays->own.frames;
    status result = continuation_plan(&continuation, rays->device, range_length(rays->own.rows));
    for (int64_t index = views.start; index < views.stop && !result; index++)
        result = fill_view(&continuation, rays, data, index);
    continuation_destroy(&continuation);
    return ranks_agree(rays->job->ranks, result);
}
