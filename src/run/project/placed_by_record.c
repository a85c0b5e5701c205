#include "run/project/placed_by_record.h"

#include "core/text.h"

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

status volume_place_by_record(struct observer *observer, const struct volume_source *source,
                              const struct geometry *geometry, double voxel_size,
                              struct placed_volume *placed) {
    const struct volume *volume = &source->volume;
    json_t *resolved = json_object_get(source->record, "resolved");
    json_t *grid = json_object_get(resolved, "grid");
    status result = volume_centre(volume, geometry, voxel_size, recorded_bin(resolved), placed);
    if (result)
        return result;
    const double width = placed->grid.width;
    if (source->record && volume->voxel_size == 0)
        placed->gain = 1 / (width * geometry_length_factor(geometry));
    if (grid)
        result = place_by_record(source, grid, width, placed);
    else if (json_object_get(resolved, "rows"))
        result = place_by_rows(source, resolved, geometry, width, placed);
    else
        volume_place_plainly(observer, volume, geometry, voxel_size, placed);
    return result ? result : volume_check_rays(geometry, placed);
}
