#include "io/volume/zarr/ome_image.h"

#include "io/volume/pyramid_levels.h"

json_t *ome_axis_list(const struct volume *volume, json_t *time, json_t *z, json_t *y, json_t *x) {
    json_t *list = json_pack("[o,o,o,o]", time, z, y, x);
    if (volume->times == 0)
        json_array_remove(list, 0);
    return list;
}

static json_t *describe_axis(const struct volume *volume, const char *name) {
    return json_pack("{s:s, s:s, s:s*}", "name", name, "type", "space", "unit",
                     volume->voxel_size > 0 ? "micrometer" : NULL);
}

/* Coordinates are those of voxels' centres, and the first of level 0 is at the origin. */
static json_t *describe_dataset(const struct volume *volume, int number) {
    const struct volume_level level = level_of(volume, number);
    const double sides[] = {volume->slice_thickness, volume->voxel_size, volume->voxel_size};
    json_t *scale[3];
    json_t *shift[3];
    for (int axis = 0; axis < 3; axis++) {
        const double side = volume->voxel_size > 0 ? sides[axis] : 1;
        scale[axis] = json_real(side * (double)level.factors[axis]);
        shift[axis] = json_real(side * (double)(level.factors[axis] - 1) / 2);
    }
    return json_pack("{s:o, s:[{s:s, s:o}, {s:s, s:o}]}", "path", json_sprintf("%d", number),
                     "coordinateTransformations", "type", "scale", "scale",
                     ome_axis_list(volume, json_real(1), scale[0], scale[1], scale[2]), "type",
                     "translation", "translation",
                     ome_axis_list(volume, json_real(0), shift[0], shift[1], shift[2]));
}

static json_t *describe_multiscale(const struct volume *volume) {
    json_t *datasets = json_array();
    for (int number = 0; number < levels_count(volume); number++)
        json_array_append_new(datasets, describe_dataset(volume, number));
    json_t *axes = ome_axis_list(volume, json_pack("{s:s, s:s}", "name", "t", "type", "time"),
                                 describe_axis(volume, "z"), describe_axis(volume, "y"),
                                 describe_axis(volume, "x"));
    return json_pack("{s:s, s:o, s:o, s:s, s:{s:s}}", "name", "attenuation", "axes", axes,
                     "datasets", datasets, "type", "mean", "metadata", "description",
                     "each level has the 2 x 2 x 2 means of the one before");
}

/* `min` and `max` are how far a viewer's sliders go. */
static json_t *describe_display(const struct volume *volume, const double window[2]) {
    const int top = volume_top_level(volume->type);
    const double width = window[1] - window[0];
    const double least = top > 0 ? 0 : window[0] - width;
    const double greatest = top > 0 ? top : window[1] + width;
    json_t *limits = json_pack("{s:f, s:f, s:f, s:f}", "start", window[0], "end", window[1], "min",
                               least, "max", greatest);
    return json_pack("{s:[{s:s, s:s, s:b, s:o}], s:{s:s, s:i, s:I}}", "channels", "label",
                     "attenuation", "color", "FFFFFF", "active", true, "window", limits, "rdefs",
                     "model", "greyscale", "defaultT", 0, "defaultZ",
                     (json_int_t)(volume->slices / 2));
}

json_t *ome_image_describe(const struct volume *volume, enum zarr_version version,
                           const double window[2]) {
    json_t *multiscale = describe_multiscale(volume);
    json_t *image = json_pack("{s:[o], s:o}", "multiscales", multiscale, "omero",
                              describe_display(volume, window));
    if (version == ZARR_0_5)
        return json_pack("{s:o}", "ome", json_merged(json_pack("{s:s}", "version", "0.5"), image));
    json_object_set_new(multiscale, "version", json_string("0.4"));
    return image;
}

size_t ome_image_count_levels(const json_t *attributes, enum zarr_version version) {
    const json_t *image = version == ZARR_0_5 ? json_object_get(attributes, "ome") : attributes;
    const json_t *multiscale = json_array_get(json_object_get(image, "multiscales"), 0);
    return json_array_size(json_object_get(multiscale, "datasets"));
}
