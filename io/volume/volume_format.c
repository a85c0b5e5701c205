#include "io/volume/volume_format.h"

#include "core/request/output_request.h"
#include "core/text.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_write.h"
#include "io/volume/nexus_entry.h"
#include "io/volume/slice_chunks.h"

status volume_check_name(const char *path) {
    if (output_has_hdf5_ending(path))
        return STATUS_OK;
    return fail_input(
        "the name of the output %s gives no format that can be written; end it in .h5", path);
}

static bool set_real(hid_t dataset, const char *name, double value) {
    return h5_set_numbers(dataset, name, H5T_NATIVE_DOUBLE, 0, &value);
}

static struct phrase axes_of(const struct volume *volume) {
    const char *first = volume->times > 0 ? "time:z" : "z";
    struct phrase axes = {""};
    text_append(axes.text, sizeof axes.text, "%s:y:x",
                volume->trials ? swept_names(volume->swept).option : first);
    return axes;
}

static bool write_trials(hid_t file, const struct volume *volume) {
    const struct swept_names names = swept_names(volume->swept);
    const hsize_t count = (hsize_t)volume_count(volume);
    struct phrase path = {""};
    text_append(path.text, sizeof path.text, "/exchange/%s", names.list);
    return h5_write_described(file, path.text, 1, &count, volume->trials, "units", names.units);
}

static bool set_attributes(hid_t dataset, const struct volume *volume) {
    const int32_t version = VOLUME_FORMAT_VERSION;
    const double voxel[3] = {volume->slice_thickness, volume->voxel_size, volume->voxel_size};
    const double ends[2] = {volume->center - volume->tilt / 2, volume->center + volume->tilt / 2};

    bool good = h5_set_text(dataset, "units", volume_units(volume)) &&
                h5_set_text(dataset, "axes", axes_of(volume).text) &&
                h5_set_numbers(dataset, "format_version", H5T_NATIVE_INT32, 0, &version) &&
                set_real(dataset, "center", volume->center);
    if (good && volume->tilt != 0)
        good = h5_set_numbers(dataset, "center_top_bottom", H5T_NATIVE_DOUBLE, 2, ends);
    if (good && volume->voxel_size != 0)
        good = h5_set_numbers(dataset, "element_size_um", H5T_NATIVE_DOUBLE, 3, voxel);
    if (good && volume_top_level(volume->type) > 0)
        good = set_real(dataset, "scale_factor", volume_scale(volume)) &&
               set_real(dataset, "add_offset", volume_offset(volume));
    if (good && volume->noise > 0)
        good = set_real(dataset, "noise", volume->noise);
    return good;
}

bool volume_describe(hid_t file, hid_t dataset, const struct volume *volume,
                     const struct record *record) {
    const int64_t count = volume_count(volume);
    int64_t offset = 0;
    const hid_t checksums =
        dataset >= 0 ? h5_create_bulk(file, VOLUME_CHECKSUMS, SAMPLE_UINT64, 1, &count, &offset)
                     : H5I_INVALID_HID;
    h5_close(checksums);
    return checksums >= 0 && set_attributes(dataset, volume) && record_write(file, record) &&
           (!volume->trials || write_trials(file, volume)) &&
           (!nexus_fits_name(record->output) || nexus_entry_write(file, dataset, volume, record));
}

status volume_create_single(const char *path, const struct volume *volume,
                            const struct record *record, int64_t alignment) {
    int64_t shape[4];
    int64_t offset = 0;
    const int rank = volume_shape(volume, shape);
    const hid_t file = h5_create_file(path, alignment);
    if (file < 0)
        return h5_finish_file(file, path, false);
    const hid_t dataset = h5_create_bulk(file, VOLUME_DATASET, volume->type, rank, shape, &offset);
    const bool good = volume_describe(file, dataset, volume, record);
    h5_close(dataset);
    return h5_finish_file(file, path, good);
}

status volume_create_chunked(const char *path, const struct volume *volume,
                             const struct record *record) {
    const struct chunked_shape shape = chunked_shape_of(volume);
    const hid_t file = h5_create_file(path, 1);
    if (file < 0)
        return h5_finish_file(file, path, false);
    const hid_t dataset = chunk_tree_create_dataset(file, VOLUME_DATASET, &shape);
    const bool good = volume_describe(file, dataset, volume, record);
    h5_close(dataset);
    return h5_finish_file(file, path, good);
}

int64_t volume_select_box(hid_t space, bool adds, struct range run) {
    hsize_t shape[H5S_MAX_RANK] = {0};
    hsize_t start[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    hsize_t rest = (hsize_t)run.start;
    hsize_t voxels = 1;
    bool is_whole = true; /* along all later axes */
    for (int axis = H5Sget_simple_extent_dims(space, shape, NULL) - 1; axis >= 0; axis--) {
        const int64_t fitting = larger(1, range_length(run) / (int64_t)voxels);
        start[axis] = rest % shape[axis];
        rest /= shape[axis];
        count[axis] =
            is_whole ? (hsize_t)smaller((int64_t)(shape[axis] - start[axis]), fitting) : 1;
        is_whole &= count[axis] == shape[axis];
        voxels *= count[axis];
    }
    H5Sselect_hyperslab(space, adds ? H5S_SELECT_OR : H5S_SELECT_SET, start, NULL, count, NULL);
    return run.start + (int64_t)voxels;
}
