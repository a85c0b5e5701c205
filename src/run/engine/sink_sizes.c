/* What a maker asks of its sink. It needs no files, so a sink that was never named can answer. */
#include "run/engine/sink.h"

#include "run/engine/slice_stream.h"

/* The type that the settings ask for, and the range if they have one. */
static status choose_type(const struct settings *settings, struct volume *volume) {
    static const enum sample_type types[] = {SAMPLE_FLOAT32, SAMPLE_FLOAT16, SAMPLE_UINT16,
                                             SAMPLE_UINT8};
    const bool follows_noise = settings->output.compression == COMPRESS_NOISE;
    const bool has_range = settings->volume.range[1] > settings->volume.range[0];
    const enum sample_type asked = types[settings->volume.dtype];
    if (follows_noise && settings->volume.given.dtype && asked != SAMPLE_UINT16)
        return fail_input("--compress noise stores uint16; leave out --dtype %s, or use --compress "
                          "lossless",
                          sample_name(asked));
    if (follows_noise && has_range)
        return fail_input("--compress noise chooses its own range; leave out --range, or use "
                          "--compress lossless with --dtype uint16");
    volume->type = follows_noise ? SAMPLE_UINT16 : asked;
    memcpy(volume->range, settings->volume.range, sizeof volume->range);
    if (volume_top_level(volume->type) == 0 && has_range)
        return fail_input("--range applies to --dtype uint16 and uint8, not to %s",
                          sample_name(volume->type));
    return STATUS_OK;
}

status sink_shape(const struct settings *settings, int rows, int columns, struct volume *volume) {
    int64_t *lengths[] = {&volume->rows, &volume->columns};
    for (int axis = 0; axis < 2; axis++) {
        const struct range crop = settings->volume.crop[axis];
        const int size = axis == 0 ? rows : columns;
        *lengths[axis] = (crop.stop > 0 ? crop.stop : size) - crop.start;
        if (crop.start >= size || crop.stop > size)
            return fail_input("--crop reaches %lld, but the slices are %d x %d",
                              (long long)larger(crop.start + 1, crop.stop), rows, columns);
    }
    if (volume_count(volume) > INT32_MAX / 16)
        return fail_input("the volume would have %lld slices; the limit is %d",
                          (long long)volume_count(volume), INT32_MAX / 16);
    return choose_type(settings, volume);
}

enum sample_type sink_made_type(const struct volume *volume, int size) {
    const bool is_whole = volume->rows == size && volume->columns == size;
    return is_whole && volume->type == SAMPLE_FLOAT16 ? SAMPLE_FLOAT16 : SAMPLE_FLOAT32;
}

struct range sink_own_rows(const struct sink *sink) {
    struct range rows = {0, 0};
    for (int64_t slice = 0; slice < volume_count(sink_volume(sink)); slice++) {
        const int64_t row = slice % sink->maker.period;
        rows = range_hull(rows, (struct range){row, row + sink->own[slice]});
    }
    return rows;
}

struct slice_stream sink_stream(struct sink *sink) {
    return (struct slice_stream){.maker = &sink->maker,
                                 .volume = *sink_volume(sink),
                                 .crop = sink->job->settings->volume.crop,
                                 .wanted = sink->own,
                                 .batch_slices = sink->maker.batch_slices,
                                 .noun = "slices",
                                 .total = volume_count(sink_volume(sink)) - sink->resumed,
                                 .coder = sink->coder,
                                 .output = &sink->output};
}

int64_t sink_device_bytes(struct sink *sink) {
    const struct slice_stream stream = sink_stream(sink);
    return slice_stream_device_bytes(&stream, sink->job->context->device, sink->own_count);
}
