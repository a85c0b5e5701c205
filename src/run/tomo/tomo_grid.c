#include "run/tomo/tomo_grid.h"

#include "core/observer.h"
#include "core/text.h"
#include "tomo/geometry/extent.h"
#include "tomo/geometry/shadow.h"

/* A slice may be as wide as that of an offset scan with the widest detector. */
enum { MOST_SLICES = 1 << 22, MOST_SIDE = 2 * SCAN_MOST_COLUMNS };
/* A voxel's width over a pixel's, or the other way round. */
enum { MOST_VOXEL_RATIO = 1024 };
/* A field's cylinder fills 79% of the box around it. */
static const double least_share_seen = 0.5;

static bool is_given(struct range range) {
    return range.start > 0 || range.stop > 0;
}

static status choose_slices(struct range asked, int64_t count, struct range *slices) {
    *slices = (struct range){asked.start, asked.stop > 0 ? asked.stop : count};
    if (slices->start < count && slices->stop <= count)
        return STATUS_OK;
    return fail_input("--slices reaches %lld, but the volume has %s (0:%lld)",
                      (long long)larger(asked.start + 1, asked.stop),
                      text_counted(count, "slice").text, (long long)count);
}

status tomo_grid_begin(const struct settings *settings, const struct scan_file *file,
                       struct tomo_recipe *recipe) {
    const struct grid_settings *asked = &settings->grid;
    const struct geometry geometry =
        geometry_of_scan(&file->scan, 0, recipe->steps.bin, recipe->steps.row_bin);
    const bool has_some_rows = range_length(file->rows) < file->scan.rows;
    recipe->grid_is_level =
        geometry_is_upright(&geometry) && asked->shape[0] == 0 && asked->voxel_size == 0;
    if (asked->voxel_size > 0 && geometry.millimetres == 0)
        return fail_input("--voxel-size needs the pixel size, which the file does not give; add "
                          "--pixel-size UM");
    if (has_some_rows && !recipe->grid_is_level)
        return fail_input("--rows %lld:%lld picks the slices that are level with those rows, but "
                          "with %s none are; --slices picks slices, and reads the rows they need",
                          (long long)file->rows.start, (long long)file->rows.stop,
                          geometry_is_upright(&geometry) ? "--volume or --voxel-size"
                                                         : "laminography, a helix or free views");
    if (has_some_rows && is_given(asked->slices))
        return fail_input("give --rows or --slices, not both");
    recipe->slices = recipe->rows;
    if (!recipe->grid_is_level || !is_given(asked->slices))
        return STATUS_OK;
    const status result = choose_slices(asked->slices, geometry.rows, &recipe->slices);
    recipe->rows = recipe->slices;
    return result;
}

/* The voxels that fill a length. Any number past the limits stands for a greater one. */
static int64_t voxels_in(double length, double width) {
    return llround(fmax(1, fmin(length / width, 1e15)));
}

status tomo_grid_check_limits(const struct geometry *geometry, const struct voxel_grid *grid) {
    const double pixel = 1e3 * geometry->millimetres;
    if (grid->width > MOST_VOXEL_RATIO || grid->width < 1.0 / MOST_VOXEL_RATIO)
        return fail_input("--voxel-size %g is more than %d times larger or smaller than a pixel at "
                          "the origin, %.4g um; it takes micrometres",
                          grid->width * pixel, MOST_VOXEL_RATIO, pixel);
    if (grid->slices > MOST_SLICES || larger(grid->rows, grid->columns) > MOST_SIDE)
        return fail_input("the volume would be %lld x %lld x %lld voxels, and the limit is %d x %d "
                          "x %d; give a smaller --volume or a larger --voxel-size",
                          (long long)grid->slices, (long long)grid->rows, (long long)grid->columns,
                          MOST_SLICES, MOST_SIDE, MOST_SIDE);
    return STATUS_OK;
}

static status choose_centred_grid(const struct grid_settings *asked,
                                  const struct geometry *geometry, int field,
                                  struct voxel_grid *grid) {
    const double pixel = 1e3 * geometry->millimetres;
    const double width = asked->voxel_size > 0 ? asked->voxel_size / pixel : 1;
    const struct extent extent = extent_of_geometry(geometry, field);
    const int64_t side = voxels_in(extent.diameter, width);
    const int64_t covered[] = {voxels_in(extent.height, width), side, side};
    *grid = extent_centred_grid(asked->shape[0] > 0 ? asked->shape : covered, width);
    return tomo_grid_check_limits(geometry, grid);
}

/* A length of the geometry, with its unit. */
static struct phrase length_text(const struct geometry *geometry, double length) {
    struct phrase phrase = {""};
    if (geometry->millimetres > 0)
        text_append(phrase.text, sizeof phrase.text, "%.4g mm", length * geometry->millimetres);
    else
        text_append(phrase.text, sizeof phrase.text, "%.4g pixels", length);
    return phrase;
}

status tomo_grid_check_source(const struct geometry *geometry, const struct voxel_grid *grid) {
    const int64_t index = extent_view_with_source_inside(geometry, grid, voxel_grid_box(grid));
    if (index < 0)
        return STATUS_OK;
    const struct vector source =
        vector_scaled(geometry_view(geometry, index).source, geometry->millimetres);
    const double voxel = grid->width * geometry->millimetres;
    return fail_input("the source of projection %lld, at (x, y, z) = (%.4g, %.4g, %.4g) mm, is "
                      "inside the volume of %lld x %lld x %lld voxels, which reaches to (%.4g, "
                      "%.4g, %.4g) mm; check the distances, or give a smaller --volume",
                      (long long)index, source.x, source.y, source.z, (long long)grid->slices,
                      (long long)grid->rows, (long long)grid->columns,
                      voxel * (double)grid->columns / 2, voxel * (double)grid->rows / 2,
                      voxel * (double)grid->slices / 2);
}

static status check_rays(struct observer *observer, const struct geometry *geometry, int field,
                         const struct tomo_recipe *recipe) {
    const struct voxel_grid *grid = &recipe->grid;
    struct box voxels = voxel_grid_box(grid);
    voxels.frames = recipe->slices;
    const double seen = extent_share_seen(geometry, grid, voxels);
    if (seen >= least_share_seen)
        return STATUS_OK;
    const struct extent extent = extent_of_geometry(geometry, field);
    const struct vector low = voxel_grid_point(grid, (double)voxels.frames.start - 0.5, 0, 0);
    const struct vector high = voxel_grid_point(grid, (double)voxels.frames.stop - 0.5, 0, 0);
    char sizes[WARNING_SIZE] = "";
    text_append(sizes, sizeof sizes,
                "slices %lld:%lld are %s by %s, from z = %s to %s, and the views span %s across "
                "and %s along z",
                (long long)voxels.frames.start, (long long)voxels.frames.stop,
                length_text(geometry, (double)grid->rows * grid->width).text,
                length_text(geometry, (double)grid->columns * grid->width).text,
                length_text(geometry, low.z).text, length_text(geometry, high.z).text,
                length_text(geometry, extent.diameter).text,
                length_text(geometry, extent.height).text);
    if (seen == 0 && box_size(shadow_of_voxels(geometry, grid, voxels, 0.5)) == 0)
        return fail_input("no ray meets the volume: %s", sizes);
    log_warning(observer, "no ray meets about %.0f%% of the volume: %s", 100 * (1 - seen), sizes);
    return STATUS_OK;
}

/* A sweep shows one slice: the middle of those that are asked for, if any are. */
static status choose_centred_slices(struct range asked, struct tomo_recipe *recipe) {
    const int64_t count = recipe->grid.slices;
    const status result = choose_slices(asked, count, &recipe->slices);
    if (result || !recipe->repeats_slice)
        return result;
    const int64_t slice = is_given(asked) ? (recipe->slices.start + recipe->slices.stop) / 2
                                          : (int64_t)(recipe->usual_place * (double)count);
    recipe->slices = (struct range){slice, slice + 1};
    return STATUS_OK;
}

static void size_volume(const struct geometry *geometry, struct tomo_recipe *recipe) {
    struct volume *volume = &recipe->volume;
    if (!recipe->repeats_slice)
        volume->slices = range_length(recipe->slices);
    if (!recipe->grid_is_level)
        volume->voxel_size = volume->slice_thickness =
            1e3 * geometry->millimetres * recipe->grid.width;
}

status tomo_grid_choose(const struct settings *settings, const struct scan_file *file, int field,
                        struct tomo_recipe *recipe) {
    const struct range frames = {scan_file_time(file, file->times.start).start,
                                 scan_file_time(file, file->times.stop - 1).stop};
    const struct geometry geometry = tomo_geometry_of(file, recipe, frames);
    if (recipe->grid_is_level) {
        recipe->grid = geometry_upright_grid(&geometry, field);
        size_volume(&geometry, recipe);
        return STATUS_OK;
    }
    status result = choose_centred_grid(&settings->grid, &geometry, field, &recipe->grid);
    if (!result)
        result = choose_centred_slices(settings->grid.slices, recipe);
    if (!result)
        result = tomo_grid_check_source(&geometry, &recipe->grid);
    if (result)
        return result;
    size_volume(&geometry, recipe);
    return check_rays(file->observer, &geometry, field, recipe);
}
