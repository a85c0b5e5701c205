#include "run/project/placed_volume.h"

#include "run/tomo/tomo_grid.h"
#include "tomo/geometry/extent.h"
#include "tomo/geometry/shadow.h"

status volume_centre(const struct volume *volume, const struct geometry *geometry,
                     double voxel_size, int64_t bin, struct placed_volume *placed) {
    const double size = voxel_size > 0 ? voxel_size : volume->voxel_size;
    if (size > 0 && geometry->millimetres == 0)
        return fail_input("the voxels are %g um wide, but the scan does not give the size of its "
                          "pixels; add --pixel-size UM",
                          size);
    const double width = size > 0 ? size / (1e3 * geometry->millimetres) : (double)bin;
    const int64_t shape[] = {volume->slices, volume->rows, volume->columns};
    *placed =
        (struct placed_volume){.grid = extent_centred_grid(shape, width),
                               .voxels = box_of_size(volume->slices, volume->rows, volume->columns),
                               .gain = 1};
    return tomo_grid_check_limits(geometry, &placed->grid);
}

void volume_place_plainly(struct observer *observer, const struct volume *volume,
                          const struct geometry *geometry, double voxel_size,
                          struct placed_volume *placed) {
    const bool has_size = voxel_size > 0 || volume->voxel_size > 0;
    const bool is_default = !has_size && geometry_is_upright(geometry) &&
                            volume->slices == geometry->rows && volume->rows == volume->columns;
    if (is_default) {
        placed->grid = geometry_upright_grid(geometry, volume->columns);
    } else if (volume->voxel_size > 0) {
        const double aspect = volume->slice_thickness / volume->voxel_size;
        placed->grid.thickness *= aspect;
        placed->grid.first_height *= aspect;
    }
    log_info(observer, "the volume has no record of its grid, so %s",
             is_default ? "slice k is taken to be level with row k"
                        : "it is taken to be centred on the origin");
}

status volume_check_rays(const struct geometry *geometry, const struct placed_volume *placed) {
    const struct voxel_grid *grid = &placed->grid;
    const status result = tomo_grid_check_source(geometry, grid);
    if (result || box_size(shadow_of_voxels(geometry, grid, placed->voxels, 0.5)) > 0)
        return result;
    const struct range slices = placed->voxels.frames;
    return fail_input("no ray meets the volume: its slices lie from %.4g to %.4g pixels along the "
                      "axis, and its shadow misses the detector of %lld x %lld in every view",
                      voxel_grid_point(grid, (double)slices.start, 0, 0).z,
                      voxel_grid_point(grid, (double)slices.stop - 1, 0, 0).z,
                      (long long)geometry->rows, (long long)geometry->columns);
}
