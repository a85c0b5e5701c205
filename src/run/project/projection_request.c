#include "run/project/projection_request.h"

#include "tomo/project/projector_choice.h"
#include "tomo/project/ray_projector.h"

status projection_check_center(const double asked[2], const struct scan_file *like, double center) {
    const double last = (double)(like->scan.columns - 1);
    if (!isnan(asked[0]) && asked[0] != asked[1])
        return fail_input("--center %g,%g gives each row its own axis, which no scanner has; give "
                          "one column, and the axis's tilt with --roll",
                          asked[0], asked[1]);
    if (center < 0 || center > last)
        return fail_input("the centre %g is outside the columns of %s, 0 to %g; give --center",
                          center, like->path, last);
    return STATUS_OK;
}

status projection_choose_projector(const struct reconstruction_settings *asked,
                                   struct projection_request *request) {
    const struct geometry *geometry = &request->geometry;
    const struct projector_setup whole = {
        .geometry = *geometry,
        .grid = request->placed.grid,
        .most_voxels = request->placed.voxels,
        .most_projections = box_of_size(geometry->count, geometry->rows, geometry->columns)};
    request->kind = asked->algorithm == ALGORITHM_DIRECT ? &ray_projector : projector_for(&whole);
    if (asked->given.algorithm && asked->algorithm == ALGORITHM_FOURIER &&
        request->kind == &ray_projector)
        return fail_input("--algorithm fourier needs a parallel beam on an upright axis, and whole "
                          "slices that are level with the rows; --algorithm direct takes any");
    return STATUS_OK;
}

status projection_refuse_voxels(void) {
    return fail_input("the volume has values that are NaN or infinite, which would spoil every ray "
                      "through them");
}
