#include "run/project/placed_volume.h"

#include "core/text.h"
#include "run/tomo/tomo_grid.h"
#include "tomo/geometry/extent.h"
#include "tomo/geometry/shadow.h"

static struct box box_from(const struct volume *volume, const json_int_t start[3]) {
    return (struct box){.frames = {start[0], start[0] + volume->slices},
                        .rows = {start[1], start[1] + volume->rows},
                        .columns = {start[2], start[2] + volume->columns}};
}

/* 1 without a record. */
static int64_t recorded_bin(const json_t *resolved) {
    int64_t bin = 1;
    return text_to_integer(json_text_at(resolved, "bin"), &bin) ? larger(1, bin) : 1;
}

/* The record's lengths are in voxels' widths. */
static status place_by_record(const struct volume_source *source, json_t *recorded, double width,
                              struct placed_volume *placed) {
    json_int_t shape[3] = {0};
    json_int_t start[3] = {0};
    double thickness = 0;
    double first_height = 0;
    json_unpack(recorded, "{s:[III], s:[III], s:F, s:F}", "shape", &shape[0], &shape[1], &shape[2],
                "start", &start[0], &start[1], &start[2], "thickness", &thickness, "first_height",
                &first_height);
    placed->grid = (struct voxel_grid){.slices = shape[0],
                                       .rows = shape[1],
                                       .columns = shape[2],
                                       .width = width,
                                       .thickness = thickness * width,
                                       .first_height = first_height * width};
    placed->voxels = box_from(&source->volume, start);
    if (thickness > 0 && box_holds(voxel_grid_box(&placed->grid), placed->voxels))
        return STATUS_OK;
    return fail_input("%s: the grid in its record does not hold its %lld x %lld x %lld voxels",
                      source->path, (long long)source->volume.slices,
                      (long long)source->volume.rows, (long long)source->volume.columns);
}

/* A record without a grid is of slices that are level with some binned rows. */
static status place_by_rows(const struct volume_source *source, const json_t *resolved,
                            const struct geometry *geometry, double width,
                            struct placed_volume *placed) {
    const struct volume *volume = &source->volume;
    if (volume->rows != volume->columns ||
        json_object_get(json_object_get(source->record, "asked"), "crop"))
        return fail_input("%s is cropped, and its record is too old to say where it lies; "
                          "reconstruct it again",
                          source->path);
    const int64_t bin = recorded_bin(resolved);
    const int64_t row_bin = smaller(bin, geometry->rows);
    const json_int_t row = json_integer_value(json_array_get(json_object_get(resolved, "rows"), 0));
    const int64_t first_row = row / row_bin * row_bin;
    const double row_step = geometry->orbit.aspect * width / (double)bin;
    placed->grid.thickness = row_step * (double)row_bin;
    placed->grid.first_height =
        ((double)first_row + (double)(row_bin - 1) / 2 - geometry->orbit.central_row) * row_step;
    return STATUS_OK;
}

static void place_plainly(struct observer *observer, const struct volume *volume,
                          const struct geometry *geometry, bool has_size,
                          struct placed_volume *placed) {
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

static status check_rays(const struct geometry *geometry, const struct placed_volume *placed) {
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

status volume_place(struct observer *observer, const struct volume_source *source,
                    const struct geometry *geometry, double voxel_size,
                    struct placed_volume *placed) {
    const struct volume *volume = &source->volume;
    json_t *resolved = json_object_get(source->record, "resolved");
    const double size = voxel_size > 0 ? voxel_size : volume->voxel_size;
    if (size > 0 && geometry->millimetres == 0)
        return fail_input("the voxels are %g um wide, but the scan does not give the size of its "
                          "pixels; add --pixel-size UM",
                          size);
    const double bin = (double)recorded_bin(resolved);
    const double width = size > 0 ? size / (1e3 * geometry->millimetres) : bin;
    const int64_t shape[] = {volume->slices, volume->rows, volume->columns};
    const struct voxel_grid centred = extent_centred_grid(shape, width);
    status result = tomo_grid_check_limits(geometry, &centred);
    if (result)
        return result;
    const bool is_per_voxel = source->record && volume->voxel_size == 0;
    *placed = (struct placed_volume){
        .grid = centred,
        .voxels = box_of_size(volume->slices, volume->rows, volume->columns),
        .gain = is_per_voxel ? 1 / (width * geometry_length_factor(geometry)) : 1};
    if (json_object_get(resolved, "grid"))
        result = place_by_record(source, json_object_get(resolved, "grid"), width, placed);
    else if (json_object_get(resolved, "rows"))
        result = place_by_rows(source, resolved, geometry, width, placed);
    else
        place_plainly(observer, volume, geometry, size > 0, placed);
    return result ? result : check_rays(geometry, placed);
}
