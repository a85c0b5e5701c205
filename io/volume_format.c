#include "io/volume_format.h"

#include "core/text.h"

status volume_check_name(const char *path) {
    static const char *const endings[] = {".h5", ".hdf5", ".hdf", ".nxs", ".nx"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return STATUS_OK;
    return fail_input(
        "the name of the output %s gives no format that can be written; end it in .h5", path);
}

bool record_write(hid_t file, const struct record *record) {
    return h5_write_text(file, "/process/version", record->version) &&
           h5_write_text(file, "/process/command", record->command) &&
           h5_write_text(file, "/process/asked", record->asked) &&
           h5_write_text(file, "/process/resolved", record->resolved) &&
           h5_write_text(file, "/process/input", record->input);
}

bool volume_describe(hid_t file, hid_t dataset, const struct volume *volume,
                     const struct record *record) {
    const int32_t version = VOLUME_FORMAT_VERSION;
    const double voxel[3] = {volume->voxel_size, volume->voxel_size, volume->voxel_size};
    return dataset >= 0 && h5_set_text(dataset, "units", volume_units(volume)) &&
           h5_set_text(dataset, "axes", "z:y:x") &&
           h5_set_numbers(dataset, "center", H5T_NATIVE_DOUBLE, 0, &volume->center) &&
           h5_set_numbers(dataset, "format_version", H5T_NATIVE_INT32, 0, &version) &&
           (volume->voxel_size == 0 ||
            h5_set_numbers(dataset, "element_size_um", H5T_NATIVE_DOUBLE, 3, voxel)) &&
           record_write(file, record);
}

status volume_create_single(const char *path, const struct volume *volume,
                            const struct record *record, int64_t alignment, int64_t *offset) {
    const int64_t shape[3] = {volume->slices, volume->size, volume->size};
    const hid_t file = h5_create_file(path, alignment);
    if (file < 0)
        return h5_finish_file(file, path, false);
    const hid_t dataset = h5_create_bulk(file, VOLUME_DATASET, volume->type, shape, offset);
    const bool good = volume_describe(file, dataset, volume, record);
    h5_close(dataset);
    return h5_finish_file(file, path, good);
}

status volume_read_asked(const char *path, char **asked) {
    *asked = NULL;
    hid_t file;
    if (h5_open_file(path, &file))
        return STATUS_OK;
    *asked = h5_read_text(file, "/process/asked", NULL);
    h5_close(file);
    return *asked ? STATUS_OK
                  : fail_input("%s is an HDF5 file, but not an output of recon_mpi: it has no "
                               "/process/asked",
                               path);
}
