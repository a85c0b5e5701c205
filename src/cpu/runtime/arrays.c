#include "cpu/runtime/arrays.h"

#include "core/checksum.h"
#include "cpu/runtime/device.h"

#include <fftw3.h>

/* Columns are transformed in strips that fill cache lines. Frames' widths are multiples of it. */
enum { STRIP = 8 };

void cpu_copy(struct device *device, struct array target, struct array source) {
    (void)device;
    array_copy(target, source);
}

static void transform_rows(const struct device *device, fftwf_plan plan, struct array frames) {
    fftwf_complex *data = frames.data;
    const int64_t rows = range_length(frames.box.frames) * range_length(frames.box.rows);
#pragma omp parallel for num_threads(device->threads)
    for (int64_t row = 0; row < rows; row++)
        if (!cpu_is_interrupted(device))
            fftwf_execute_dft(plan, data + row * frames.row_pitch, data + row * frames.row_pitch);
}

static void transform_columns(const struct device *device, fftwf_plan plan, struct array frames) {
    assert(frames.row_pitch % STRIP == 0);
    const int64_t across = frames.row_pitch / STRIP;
#pragma omp parallel for num_threads(device->threads)
    for (int64_t strip = 0; strip < across * range_length(frames.box.frames); strip++) {
        fftwf_complex *frame = (fftwf_complex *)frames.data + strip / across * frames.frame_pitch;
        fftwf_complex *first = frame + strip % across * STRIP;
        if (!cpu_is_interrupted(device))
            fftwf_execute_dft(plan, first, first);
    }
}

status cpu_transform(struct device *device, struct array frames, bool inverse) {
    fftwf_complex *data = frames.data;
    if (!data)
        return STATUS_OK;
    const int rows = (int)range_length(frames.box.rows);
    const int columns = (int)range_length(frames.box.columns);
    const int sign = inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    fftwf_plan along = fftwf_plan_dft_1d(columns, data, data, sign, FFTW_ESTIMATE);
    fftwf_plan down = fftwf_plan_many_dft(1, &rows, STRIP, data, NULL, columns, 1, data, NULL,
                                          columns, 1, sign, FFTW_ESTIMATE);
    const bool is_planned = along && down;
    if (is_planned)
        transform_rows(device, along, frames);
    if (is_planned && rows > 1)
        transform_columns(device, down, frames);
    fftwf_destroy_plan(along);
    fftwf_destroy_plan(down);
    if (!is_planned)
        return fail_run("FFTW cannot plan a transform of %d x %d", rows, columns);
    return STATUS_OK;
}

status cpu_checksum(struct device *device, struct array frames, uint64_t *checksums) {
    const int64_t voxels = box_frame_size(frames.box);
    const int voxel_bytes = (int)sample_bytes(frames.type);
#pragma omp parallel for num_threads(device->threads)
    for (int64_t frame = 0; frame < range_length(frames.box.frames); frame++)
        checksums[frame] = checksum_of((const char *)frames.data + frame * voxels * voxel_bytes,
                                       voxels, voxel_bytes);
    return STATUS_OK;
}
