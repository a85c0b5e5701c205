#include "io/volume/record.h"

#include "core/text.h"
#include "io/file/files.h"
#include "io/frames/mrc.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_write.h"
#include "io/volume/volume_format.h"
#include "io/volume/zarr/zarr_folder.h"
#include "io/volume/zarr/zarr_metadata.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const sections[] = {"asked", "resolved", "input"};

bool record_write(hid_t file, const struct record *record) {
    return h5_write_text(file, "/process/version", record->version) &&
           h5_write_text(file, "/process/command", record->command) &&
           h5_write_text(file, "/process/asked", record->asked) &&
           h5_write_text(file, "/process/resolved", record->resolved) &&
           h5_write_text(file, "/process/input", record->input);
}

bool record_is_beside(const char *output) {
    if (zarr_is_meant(output))
        return false;
    return path_is_folder_name(output) || path_is_tiff_name(output) || path_is_mrc_name(output);
}

bool output_is_mrc_map(const char *output) {
    if (!path_is_mrc_name(output))
        return false;
    const enum mrc_origin origin = mrc_origin_of(output);
    if (origin != MRC_NOT_OURS)
        return origin == MRC_OUR_PARTICLES;
    return access(path_with_ending(output, ".json").text, F_OK) != 0;
}

char *record_path(const char *output) {
    return text_format("%.*s.json", path_bare_length(output), output);
}

/* True for what a crash or a broken copy leaves of a record: nothing, zeros, or its beginning. */
static bool is_stump(const char *path) {
    static const char opening[] = "{\n  \"shape\": [";
    char found[sizeof opening] = "";
    file_read_part(path, found, sizeof found - 1, 0);
    return access(path, R_OK) == 0 && strncmp(found, opening, strlen(found)) == 0;
}

status record_check_name(const char *output) {
    char *path = record_path(output);
    if (!path)
        return fail_memory("a path");
    status result = path_check_writable(path, "output's record");
    if (!result && access(path, F_OK) == 0) {
        json_t *found = json_from_file(path);
        const bool is_record =
            found ? json_object_get(found, "asked") && json_object_get(found, "resolved")
                  : is_stump(path);
        if (!is_record)
            result = fail_input("the record of %s would replace %s, which recon_mpi did not write "
                                "as a record; move that, or name another output",
                                output, path);
        json_decref(found);
    }
    free(path);
    return result;
}

json_t *record_describe_volume(const struct volume *volume) {
    int64_t lengths[4];
    json_t *shape = json_array();
    for (int axis = 0, rank = volume_shape(volume, lengths); axis < rank; axis++)
        json_array_append_new(shape, json_integer(lengths[axis]));
    return json_pack("{s:o, s:s, s:s, s:I}", "shape", shape, "dtype", sample_name(volume->type),
                     "units", volume_units(volume), "bytes", (json_int_t)volume_bytes(volume));
}

/* What HDF5 output has as attributes. */
static json_t *describe_attributes(const struct volume *volume) {
    json_t *all = record_describe_volume(volume);
    json_object_set_new(all, "format_version", json_integer(VOLUME_FORMAT_VERSION));
    json_object_set_new(all, "center", json_real(volume->center));
    if (volume->tilt != 0)
        json_object_set_new(all, "center_top_bottom",
                            json_pack("[f,f]", volume->center - volume->tilt / 2,
                                      volume->center + volume->tilt / 2));
    if (volume->trials)
        json_object_set_new(all, swept_names(volume->swept).list,
                            json_from_reals(volume->trials, volume->slices));
    if (volume->voxel_size > 0)
        json_object_set_new(
            all, "element_size_um",
            json_pack("[f,f,f]", volume->slice_thickness, volume->voxel_size, volume->voxel_size));
    if (volume_top_level(volume->type) > 0)
        json_merged(all, json_pack("{s:f, s:f}", "scale_factor", volume_scale(volume), "add_offset",
                                   volume_offset(volume)));
    if (volume->noise > 0)
        json_object_set_new(all, "noise", json_real(volume->noise));
    return all;
}

json_t *record_describe_checksums(const uint64_t *checksums, int64_t count) {
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_sprintf("%016" PRIx64, checksums[i]));
    return list;
}

void record_take_checksums(const json_t *list, uint64_t *checksums, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(list, (size_t)i));
        checksums[i] = text ? strtoull(text, NULL, 16) : 0;
    }
}

json_t *record_describe(const struct record *record, const struct volume *volume,
                        const uint64_t *checksums) {
    return json_merged(describe_attributes(volume),
                       json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "version", record->version,
                                 "command", record->command, "asked",
                                 json_loads(record->asked, 0, NULL), "resolved",
                                 json_loads(record->resolved, 0, NULL), "input",
                                 json_loads(record->input, 0, NULL), "checksums",
                                 record_describe_checksums(checksums, volume_count(volume))));
}

status record_save(const char *output, const struct record *record, const struct volume *volume,
                   int64_t data_offset, const uint64_t *checksums, bool sync) {
    if (record_check_name(output))
        return STATUS_FAILED;
    json_t *all = record_describe(record, volume, checksums);
    json_object_set_new(all, "data_offset", json_integer(data_offset));
    char *path = record_path(output);
    const status result = path ? json_save(all, path) : fail_memory("a path");
    if (!result && sync)
        path_sync(path);
    free(path);
    json_decref(all);
    return result;
}

static status read_beside(const char *output, json_t **record) {
    char *path = record_path(output);
    if (!path)
        return fail_memory("a path");
    *record = json_from_file(path);
    const status result =
        *record ? STATUS_OK
                : fail_input("cannot read the record of %s: %s", output, status_message());
    free(path);
    return result;
}

static json_t *read_inside(hid_t file) {
    char *version = h5_read_text(file, "/process/version", NULL);
    json_t *record = json_pack("{s:o}", "version", json_from_text(version));
    free(version);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        char name[32] = "";
        text_append(name, sizeof name, "/process/%s", sections[i]);
        char *text = h5_read_text(file, name, NULL);
        if (text)
            json_object_set_new(record, sections[i], json_loads(text, 0, NULL));
        free(text);
    }
    return record;
}

status record_read(const char *output, json_t **record) {
    hid_t file = H5I_INVALID_HID;
    *record = NULL;
    if (output_is_mrc_map(output))
        return STATUS_OK;
    status result = STATUS_OK;
    if (zarr_is_meant(output))
        result = zarr_group_load_record(output, record);
    else if (record_is_beside(output))
        result = read_beside(output, record);
    else if (!h5_open_file(output, &file))
        *record = read_inside(file);
    h5_close(file);
    for (size_t i = 0; i < COUNT_OF(sections) && *record && !result; i++)
        if (!json_is_object(json_object_get(*record, sections[i])))
            result = fail_input("%s is not an output of recon_mpi: it has no /process/%s", output,
                                sections[i]);
    if (result) {
        json_decref(*record);
        *record = NULL;
    }
    return result;
}
