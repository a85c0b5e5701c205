#include "io/volume/nexus_entry.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/hdf5/h5_write.h"

#include <stdlib.h>

#define PLOT "/entry/data"
#define SIGNAL PLOT "/data"

/* The coordinates along one dimension: the `values`, or else multiples of `step`. */
struct coordinates {
    const char *name, *units;
    int64_t count;
    double step;
    const double *values;
};

bool nexus_fits_name(const char *path) {
    return text_ends_with(path, ".nxs") || text_ends_with(path, ".nx");
}

/* `child` is the group's member that leads to the plot; may be NULL. */
static bool make_group(hid_t file, const char *path, const char *class, const char *child) {
    const hid_t group = H5Gcreate2(file, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool good = group >= 0 && h5_set_text(group, "NX_class", class) &&
                      (!child || h5_set_text(group, "default", child));
    h5_close(group);
    return good;
}

/* `size` is the voxel's side in µm; 0 where unknown. */
static struct coordinates along_voxels(const char *name, int64_t count, double size) {
    if (size > 0)
        return (struct coordinates){.name = name, .units = "um", .count = count, .step = size};
    return (struct coordinates){.name = name, .units = "pixel", .count = count, .step = 1};
}

static struct coordinates along_slices(const struct volume *volume) {
    if (!volume->trials)
        return along_voxels("z", volume->slices, volume->slice_thickness);
    const struct swept_names names = swept_names(volume->swept);
    return (struct coordinates){.name = names.option,
                                .units = names.units,
                                .count = volume->slices,
                                .values = volume->trials};
}

static bool write_axis(hid_t plot, struct coordinates axis, int32_t dimension) {
    double *values = memory_zeroed(axis.count, sizeof *values);
    if (!values)
        return false;
    for (int64_t i = 0; i < axis.count; i++)
        values[i] = axis.values ? axis.values[i] : axis.step * (double)i;
    const hsize_t count = (hsize_t)axis.count;
    struct phrase indices = {""};
    text_append(indices.text, sizeof indices.text, "%s_indices", axis.name);
    const bool good = h5_write_described(plot, axis.name, 1, &count, values, "units", axis.units) &&
                      h5_set_numbers(plot, indices.text, H5T_NATIVE_INT32, 0, &dimension);
    free(values);
    return good;
}

static bool write_axes(hid_t plot, const struct volume *volume) {
    const struct coordinates all[] = {
        {.name = "time", .units = "1", .count = volume->times, .step = 1},
        along_slices(volume),
        along_voxels("y", volume->rows, volume->voxel_size),
        along_voxels("x", volume->columns, volume->voxel_size)};
    const int rank = volume->times > 0 ? 4 : 3;
    const struct coordinates *axes = all + COUNT_OF(all) - rank;
    const char *names[COUNT_OF(all)] = {0};
    bool good = true;
    for (int dimension = 0; dimension < rank && good; dimension++) {
        names[dimension] = axes[dimension].name;
        good = write_axis(plot, axes[dimension], dimension);
    }
    return good && h5_set_texts(plot, "axes", (hsize_t)rank, names);
}

/* NeXus adds its offset first: value = (stored + offset) · factor. */
static bool write_scale(hid_t plot, const struct volume *volume) {
    const double factor = volume_scale(volume);
    const double offset = volume_offset(volume) / factor;
    return h5_write_array(plot, "data_scaling_factor", H5T_NATIVE_DOUBLE, 0, NULL, &factor) &&
           h5_write_array(plot, "data_offset", H5T_NATIVE_DOUBLE, 0, NULL, &offset);
}

static bool write_plot(hid_t file, hid_t dataset, const struct volume *volume) {
    if (!make_group(file, PLOT, "NXdata", NULL))
        return false;
    const hid_t plot = H5Gopen2(file, PLOT, H5P_DEFAULT);
    const bool good = H5Olink(dataset, file, SIGNAL, H5P_DEFAULT, H5P_DEFAULT) >= 0 &&
                      h5_set_text(dataset, "target", SIGNAL) &&
                      h5_set_text(dataset, "long_name", "linear attenuation coefficient") &&
                      h5_set_text(dataset, "interpretation", "image") &&
                      h5_set_text(plot, "signal", "data") && write_axes(plot, volume) &&
                      (volume_top_level(volume->type) == 0 || write_scale(plot, volume));
    h5_close(plot);
    return good;
}

static bool write_process(hid_t file, const struct record *record) {
    return make_group(file, "/entry/reconstruction", "NXprocess", NULL) &&
           h5_write_text(file, "/entry/reconstruction/program", "recon_mpi") &&
           h5_write_text(file, "/entry/reconstruction/version", record->version);
}

/* /exchange and /process get no class, so NeXus passes over them: its root holds only entries. */
bool nexus_entry_write(hid_t file, hid_t dataset, const struct volume *volume,
                       const struct record *record) {
    return h5_set_text(file, "NX_class", "NXroot") && h5_set_text(file, "default", "entry") &&
           h5_set_text(file, "creator", "recon_mpi") &&
           make_group(file, "/entry", "NXentry", "data") && write_plot(file, dataset, volume) &&
           write_process(file, record);
}
