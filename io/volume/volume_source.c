#include "io/volume/volume_source.h"

#include "io/file/input_watch.h"
#include "io/frames/stack_read.h"
#include "io/hdf5/h5_items.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_stack.h"
#include "io/inputs/inputs.h"
#include "io/volume/zarr/zarr_folder.h"

#include <stdlib.h>
#include <unistd.h>

static status refuse_series(const char *path) {
    return fail_input("%s has a volume for each time, and only a single one can be projected",
                      path);
}

static status open_by_record(struct volume_source *source) {
    watch_note(source->path);
    if (record_read(source->path, &source->record))
        return fail_input("%s. Volumes of other programs are read from HDF5", status_message());
    const status result = volume_input_open(source->path, &source->input);
    if (result)
        return result;
    struct volume *volume = &source->volume;
    *volume = source->input.volume;
    if (volume->times > 0)
        return refuse_series(source->path);
    json_t *sizes = json_object_get(source->record, "element_size_um");
    volume->slice_thickness = json_number_value(json_array_get(sizes, 0));
    volume->voxel_size = json_number_value(json_array_get(sizes, 2));
    if (volume_top_level(volume->type) > 0) {
        source->scale = json_number_value(json_object_get(source->record, "scale_factor"));
        source->offset = json_number_value(json_object_get(source->record, "add_offset"));
    }
    struct damage damage = {0};
    volume_input_survey(&source->input, (struct range){0, volume->slices}, &damage);
    return damage.grade ? fail_input("%s is damaged: %s", source->path, damage.cause) : STATUS_OK;
}

static status read_attributes(hid_t file, const char *name, struct volume_source *source) {
    h5_read_attribute(file, name, "scale_factor", 1, &source->scale);
    h5_read_attribute(file, name, "add_offset", 1, &source->offset);
    double sizes[3];
    if (!h5_read_attribute(file, name, "element_size_um", 3, sizes))
        return STATUS_OK;
    if (!(sizes[0] > 0 && sizes[2] > 0 && fabs(sizes[1] / sizes[2] - 1) < 1e-6))
        return fail_input("%s: element_size_um is %g, %g, %g, but sizes must be above 0, and the "
                          "last two alike",
                          source->path, sizes[0], sizes[1], sizes[2]);
    source->volume.slice_thickness = sizes[0];
    source->volume.voxel_size = sizes[2];
    return STATUS_OK;
}

static status open_dataset(hid_t file, const char *name, struct volume_source *source) {
    const bool is_usual = strcmp(name + (*name == '/'), &VOLUME_DATASET[1]) == 0;
    if (!h5_has_link(file, name))
        return fail_input("%s has no dataset %s; name the volume as FILE::PATH", source->path,
                          name);
    if (is_usual && h5_has_link(file, "/exchange/theta"))
        return fail_input("%s has angles, so it is a scan and no volume; the volume comes first, "
                          "and the scan after --like",
                          source->path);
    int64_t shape[3];
    if (h5_shape(file, name, shape) == 4)
        return refuse_series(source->path);
    status result = stack_open(file, source->path, name, &source->stack);
    if (result)
        return result;
    source->volume = (struct volume){.slices = stack_length(&source->stack, AXIS_FRAME),
                                     .rows = stack_length(&source->stack, AXIS_ROW),
                                     .columns = stack_length(&source->stack, AXIS_COLUMN),
                                     .type = source->stack.type};
    if (source->volume.slices == 0 || source->volume.rows == 0 || source->volume.columns == 0)
        return fail_input("%s: %s holds no voxels", source->path, name);
    result = read_attributes(file, name, source);
    if (!result && is_usual && h5_has_link(file, "/process/resolved"))
        result = record_read(source->path, &source->record);
    return result;
}

status volume_source_open(const char *text, struct volume_source *source) {
    const char *divider = access(text, F_OK) == 0 ? NULL : strstr(text, "::");
    *source = (struct volume_source){
        .path = strndup(text, divider ? (size_t)(divider - text) : strlen(text)), .scale = 1};
    if (!source->path)
        return fail_memory("a path");
    if (!divider && (record_is_beside(text) || zarr_is_meant(text)))
        return open_by_record(source);
    hid_t file = H5I_INVALID_HID;
    status result = h5_open_file(source->path, &file);
    if (!result)
        result = open_dataset(file, divider ? divider + 2 : VOLUME_DATASET, source);
    h5_close(file);
    return result;
}

void volume_source_close(struct volume_source *source) {
    if (source->input.path)
        volume_input_close(&source->input);
    stack_close(&source->stack);
    json_decref(source->record);
    free(source->path);
}

static status read_slice(const struct volume_source *source, int64_t slice, struct buffers *own,
                         float *values) {
    const struct volume *volume = &source->volume;
    struct box box = box_of_size(1, volume->rows, volume->columns);
    box.frames = (struct range){slice, slice + 1};
    status result = scratch_reserve(&own->data, volume_slice_bytes(volume));
    if (!result && source->input.path)
        result = volume_input_read(&source->input, slice, own->data.data);
    else if (!result)
        result = stack_read_box(&source->stack, box, &own->reader, own->data.data);
    if (result)
        return result;
    for (int64_t i = 0; i < box_size(box); i++) {
        values[i] =
            (float)(source->offset + source->scale * sample_load(volume->type, own->data.data, i));
        if (!isfinite(values[i]))
            return fail_input("%s has the value %s in slice %lld, row %lld, column %lld, which "
                              "would spoil every ray through it",
                              source->path, isnan(values[i]) ? "NaN" : "infinity", (long long)slice,
                              (long long)(i / volume->columns), (long long)(i % volume->columns));
    }
    return STATUS_OK;
}

status volume_source_read(const struct volume_source *source, struct range slices,
                          struct buffers *own, float *values) {
    const int64_t voxels = source->volume.rows * source->volume.columns;
    status result = STATUS_OK;
    for (int64_t i = 0; i < range_length(slices) && !result; i++)
        result = read_slice(source, slices.start + i, own, values + i * voxels);
    return result;
}

status volume_source_list(const struct volume_source *source, struct name_list *inputs) {
    status result = inputs_add(inputs, source->path);
    if (!source->input.path)
        return result ? result : stack_list_files(&source->stack, inputs);
    if (!record_is_beside(source->path))
        return result;
    char *record = record_path(source->path);
    if (!result)
        result = inputs_add(inputs, record);
    free(record);
    return result;
}
