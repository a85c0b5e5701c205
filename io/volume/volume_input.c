#include "io/volume/volume_input.h"

#include "core/checksum.h"
#include "core/memory.h"
#include "io/file/files.h"
#include "io/frames/stack_read.h"
#include "io/frames/workers.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/h5_read.h"
#include "io/hdf5/h5_stack.h"
#include "io/hdf5/h5_write.h"
#include "io/volume/check/h5_survey.h"
#include "io/volume/check/mrc_survey.h"
#include "io/volume/check/tiff_survey.h"
#include "io/volume/stores/tiff_volume.h"
#include "io/volume/zarr/zarr_folder.h"
#include "io/volume/zarr/zarr_input.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static status take_shape(struct volume_input *input, int rank, const int64_t *shape,
                         int64_t checksums) {
    struct volume *volume = &input->volume;
    if (rank == 3 || rank == 4)
        *volume = (struct volume){.times = rank == 4 ? shape[0] : 0,
                                  .slices = shape[rank - 3],
                                  .rows = shape[rank - 2],
                                  .columns = shape[rank - 1],
                                  .type = volume->type};
    const int64_t voxels = checked_product(volume->rows, volume->columns);
    const bool slices_are_possible =
        voxels >= 1 && voxels <= UINT32_MAX && sample_bytes(volume->type) <= 4;
    const bool count_fits = checksums >= 1 && checksums <= INT32_MAX / 16 &&
                            checked_product(larger(1, volume->times), volume->slices) == checksums;
    if (!slices_are_possible || !count_fits)
        return fail_input("%s: the checksums do not fit the volume's shape or type", input->path);
    input->checksums = memory_zeroed(checksums, sizeof *input->checksums);
    return input->checksums ? STATUS_OK : fail_memory("the checksums");
}

static status take_record(struct volume_input *input, const json_t *record) {
    const json_t *lengths = json_object_get(record, "shape");
    const json_t *sums = json_object_get(record, "checksums");
    int64_t shape[4];
    for (size_t axis = 0; axis < COUNT_OF(shape); axis++)
        shape[axis] = json_integer_value(json_array_get(lengths, axis));
    while (input->volume.type < SAMPLE_FLOAT64 &&
           strcmp(sample_name(input->volume.type), json_text_at(record, "dtype")) != 0)
        input->volume.type++;
    input->offset = json_integer_value(json_object_get(record, "data_offset"));
    const status result =
        take_shape(input, (int)json_array_size(lengths), shape, (int64_t)json_array_size(sums));
    if (!result)
        record_take_checksums(sums, input->checksums, volume_count(&input->volume));
    return result;
}

static status open_by_record(struct volume_input *input) {
    json_t *record = NULL;
    status result = record_read(input->path, &record);
    if (!result)
        result = take_record(input, record);
    json_decref(record);
    return result;
}

static status open_zarr(struct volume_input *input) {
    const status result = open_by_record(input);
    return result ? result : zarr_input_open(input);
}

static status open_mrc(struct volume_input *input) {
    if (!output_is_mrc_map(input->path))
        return open_by_record(input);
    if (access(input->path, R_OK) != 0)
        return fail_input("cannot open %s: %s", input->path, strerror(errno));
    return fail_input("%s has no record beside it; volumes from scans have one, but maps and the "
                      "MRC files of other programs do not",
                      input->path);
}

static status read_description(struct volume_input *input, hid_t sums) {
    hsize_t lengths[H5S_MAX_RANK] = {0};
    bool swapped = false;
    const hid_t space = H5Dget_space(input->dataset);
    const hid_t sums_space = H5Dget_space(sums);
    const hid_t type = H5Dget_type(input->dataset);
    const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    const int64_t shape[4] = {(int64_t)lengths[0], (int64_t)lengths[1], (int64_t)lengths[2],
                              (int64_t)lengths[3]};
    status result =
        take_shape(input, h5_sample_type(type, &input->volume.type, &swapped) ? rank : 0, shape,
                   H5Sget_simple_extent_npoints(sums_space));
    if (!result &&
        H5Dread(sums, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, input->checksums) < 0)
        result = fail_run("cannot read the checksums of %s: %s", input->path, h5_error());
    h5_close(type);
    h5_close(sums_space);
    h5_close(space);
    return result;
}

static status open_hdf5(struct volume_input *input) {
    hid_t file = H5I_INVALID_HID;
    hid_t sums = H5I_INVALID_HID;
    status result = h5_open_file(input->path, &file);
    if (!result && !h5_has_link(file, VOLUME_CHECKSUMS))
        result = fail_input("%s has no checksums; volumes from scans have them, unless they are "
                            "older than `verify`",
                            input->path);
    if (!result)
        result = h5_open_dataset(file, input->path, VOLUME_DATASET, &input->dataset);
    if (!result)
        result = h5_open_dataset(file, input->path, VOLUME_CHECKSUMS, &sums);
    if (!result)
        result = read_description(input, sums);
    h5_close(sums);
    h5_close(file);
    return result;
}

static status read_hdf5(const struct volume_input *input, int64_t slice, void *data) {
    const int64_t shape[2] = {input->volume.rows, input->volume.columns};
    const int64_t voxels = shape[0] * shape[1];
    h5_lock();
    const hid_t in_file = H5Dget_space(input->dataset);
    const hid_t in_memory = h5_space_of(2, shape);
    const hid_t type = h5_type_of(input->volume.type);
    volume_select_box(in_file, false, (struct range){slice * voxels, (slice + 1) * voxels});
    const status result = H5Dread(input->dataset, type, in_memory, in_file, H5P_DEFAULT, data) >= 0
                              ? STATUS_OK
                              : fail_run("cannot read %s: %s", input->path, h5_error());
    h5_close(type);
    h5_close(in_memory);
    h5_close(in_file);
    h5_unlock();
    return result;
}

static status read_stack(const struct volume_input *input, int64_t slice, void *data) {
    const int64_t bytes = volume_slice_bytes(&input->volume);
    return file_read_part(input->path, data, bytes, input->offset + slice * bytes);
}

static status read_folder(const struct volume_input *input, int64_t slice, void *data) {
    return tiff_slice_read(input->path, &input->volume, slice, data);
}

static void survey_hdf5(const struct volume_input *input, struct range slices,
                        struct damage *damage) {
    (void)slices;
    h5_survey_volume(input->path, input->dataset, &input->volume, damage);
}

static void survey_stack(const struct volume_input *input, struct range slices,
                         struct damage *damage) {
    (void)slices;
    tiff_survey_stack(input->path, &input->volume, input->offset, damage);
}

static void survey_folder(const struct volume_input *input, struct range slices,
                          struct damage *damage) {
    tiff_survey_folder(input->path, &input->volume, slices, damage);
}

static void survey_mrc(const struct volume_input *input, struct range slices,
                       struct damage *damage) {
    (void)slices;
    mrc_survey_volume(input->path, &input->volume, damage);
}

struct volume_reader {
    bool (*fits_name)(const char *path); /* NULL for any name */
    status (*open)(struct volume_input *input);
    status (*read)(const struct volume_input *input, int64_t slice, void *data);
    void (*survey)(const struct volume_input *input, struct range slices, struct damage *damage);
    /* NULL, if each slice may as well be read alone. */
    status (*check)(const struct volume_input *input, struct range slices, int threads,
                    struct damage *damage);
};

/* The first that fits is taken. */
static const struct volume_reader readers[] = {
    {.fits_name = zarr_is_meant,
     .open = open_zarr,
     .read = zarr_input_read,
     .survey = zarr_input_survey,
     .check = zarr_input_check},
    {.fits_name = path_is_folder_name,
     .open = open_by_record,
     .read = read_folder,
     .survey = survey_folder},
    {.fits_name = path_is_tiff_name,
     .open = open_by_record,
     .read = read_stack,
     .survey = survey_stack},
    {.fits_name = path_is_mrc_name, .open = open_mrc, .read = read_stack, .survey = survey_mrc},
    {.open = open_hdf5, .read = read_hdf5, .survey = survey_hdf5},
};

status volume_input_open(const char *path, struct volume_input *input) {
    *input = (struct volume_input){.path = path, .reader = readers};
    while (input->reader->fits_name && !input->reader->fits_name(path))
        input->reader++;
    return input->reader->open(input);
}

status volume_input_read(const struct volume_input *input, int64_t slice, void *data) {
    assert(slice >= 0 && slice < volume_count(&input->volume));
    return input->reader->read(input, slice, data);
}

void volume_input_survey(const struct volume_input *input, struct range slices,
                         struct damage *damage) {
    input->reader->survey(input, slices, damage);
}

struct inspection {
    const struct volume_input *input;
    const struct stack *chunks; /* NULL unless the volume is read as that */
    unsigned char *damaged;
};

/* HDF5 would inflate on one thread, so only the places of the chunks are taken from it. */
static bool open_chunks(const struct volume_input *input, struct stack *chunks) {
    if (input->reader->read != read_hdf5)
        return false;
    const hid_t file = H5Iget_file_id(input->dataset);
    const status result =
        stack_open_with_holes(file, input->path, VOLUME_DATASET, input->volume.times > 0, chunks);
    h5_close(file);
    return !result && chunks->hole_count == 0 && stack_codec(chunks) == CODEC_SHUFFLE_DEFLATE;
}

static status read_to_inspect(const struct inspection *inspection, int64_t slice,
                              struct buffers *own) {
    const struct volume *volume = &inspection->input->volume;
    if (!inspection->chunks)
        return volume_input_read(inspection->input, slice, own->data.data);
    struct box box = box_of_size(1, volume->rows, volume->columns);
    box.frames = (struct range){slice, slice + 1};
    return stack_read_box(inspection->chunks, box, &own->reader, own->data.data);
}

static status inspect(const void *self, int64_t slice, struct buffers *own) {
    const struct inspection *inspection = self;
    const struct volume_input *input = inspection->input;
    const status result = scratch_reserve(&own->data, volume_slice_bytes(&input->volume));
    if (result)
        return result;
    if (read_to_inspect(inspection, slice, own) ||
        checksum_of(own->data.data, input->volume.rows * input->volume.columns,
                    sample_bytes(input->volume.type)) != input->checksums[slice])
        inspection->damaged[slice] = 1;
    return STATUS_OK;
}

status volume_input_check(const struct volume_input *input, struct range slices, int threads,
                          int64_t memory, struct damage *damage) {
    assert(damage->slices);
    if (input->reader->check)
        return input->reader->check(input, slices, threads, damage);
    struct stack chunks = {0};
    const struct inspection inspection = {.input = input,
                                          .chunks = open_chunks(input, &chunks) ? &chunks : NULL,
                                          .damaged = damage->slices};
    const status result =
        workers_run(slices, smaller(memory / volume_slice_bytes(&input->volume), threads), inspect,
                    &inspection);
    stack_close(&chunks);
    return result;
}

void volume_input_close(struct volume_input *input) {
    zarr_input_close(input);
    h5_close(input->dataset);
    free(input->checksums);
}
