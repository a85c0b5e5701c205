#include "io/frames/raw_source.h"

#include "core/text.h"
#include "io/file/files.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int64_t raw_line_bytes(const struct raw_layout *layout) {
    if (layout->packed_bits > 0)
        return divide_up(layout->shape[2] * layout->packed_bits, 8);
    return layout->shape[2] * sample_bytes(layout->type);
}

/* From the last number to the first, so that none is written over before it is read. */
void raw_unpack(void *data, int64_t rows, int64_t columns, int bits) {
    const int64_t line_bytes = divide_up(columns * bits, 8);
    for (int64_t row = rows - 1; row >= 0; row--) {
        const uint8_t *line = (const uint8_t *)data + row * line_bytes;
        for (int64_t column = columns - 1; column >= 0; column--) {
            const int64_t end = (column + 1) * bits;
            uint32_t window = 0;
            for (int64_t byte = column * bits / 8; 8 * byte < end; byte++)
                window = window << 8 | line[byte];
            const uint16_t value = (uint16_t)(window >> (-end & 7) & ((1U << bits) - 1));
            memcpy((char *)data + 2 * (row * columns + column), &value, sizeof value);
        }
    }
}

void raw_toggle_bits(const struct raw_layout *layout, void *data, int64_t count) {
    if (layout->toggled_bits == 0)
        return;
    const int64_t size = sample_bytes(layout->type);
    uint64_t pattern = layout->toggled_bits;
    for (int64_t width = 8 * size; width < 64; width *= 2)
        pattern |= pattern << width;
    unsigned char *bytes = data;
    int64_t done = 0;
    for (uint64_t word = 0; done + 8 <= count * size; done += 8) {
        memcpy(&word, bytes + done, sizeof word);
        word ^= pattern;
        memcpy(bytes + done, &word, sizeof word);
    }
    for (; done < count * size; done++)
        bytes[done] ^= ((const unsigned char *)&pattern)[done % 8];
}

static status read_box(const struct frame_source *source, struct box box, struct reader *reader,
                       void *target) {
    assert(box_holds(box_of_shape(source->shape), box) &&
           range_length(box.columns) == source->shape[2]);
    const struct raw_layout *layout = source->self;
    const int64_t line_bytes = raw_line_bytes(layout);
    const bool has_whole_frames = range_length(box.rows) == source->shape[1];
    const int64_t frames_at_once = has_whole_frames ? range_length(box.frames) : 1;
    const int64_t bytes = frames_at_once * range_length(box.rows) * line_bytes;
    char *next = target;
    for (int64_t frame = box.frames.start; frame < box.frames.stop; frame += frames_at_once) {
        const int64_t line = frame * source->shape[1] + box.rows.start;
        const status result =
            reader_fetch(reader, source, layout->offset + line * line_bytes, bytes, next);
        if (result)
            return result;
        next += bytes;
    }
    if (layout->swapped)
        samples_swap_bytes(source->type, target, box_size(box));
    if (layout->packed_bits > 0)
        raw_unpack(target, box_size(box) / source->shape[2], source->shape[2], layout->packed_bits);
    raw_toggle_bits(layout, target, box_size(box));
    return STATUS_OK;
}

static void close_source(struct frame_source *source) {
    free(source->self);
}

static const struct frame_format raw_format = {
    .read = read_box, .signature = frame_source_sign_file, .close = close_source};

status raw_source_open(const char *path, int descriptor, const struct raw_layout *layout,
                       struct frame_source *source) {
    struct raw_layout *kept = malloc(sizeof *kept);
    *source = (struct frame_source){.format = &raw_format,
                                    .self = kept,
                                    .shape = {layout->shape[0], layout->shape[1], layout->shape[2]},
                                    .type = layout->type,
                                    .grain = {1, 1, layout->shape[2]},
                                    .path = strdup(path),
                                    .descriptor = descriptor};
    if (!kept || !source->path)
        return fail_memory("the list of sources");
    *kept = *layout;
    return STATUS_OK;
}

status raw_source_on_scratch_file(const char *folder, const int64_t shape[3], enum sample_type type,
                                  struct frame_source *source) {
    *source = (struct frame_source){.descriptor = -1};
    const int64_t bytes = box_size(box_of_shape(shape)) * sample_bytes(type);
    if (file_system_check_room(folder, bytes, "the decoded frames"))
        return fail_run("%s (in %s); give more --memory, or another --scratch folder",
                        status_message(), folder);
    if (file_open_scratch(folder, &source->descriptor))
        return STATUS_FAILED;
    char *label = text_format("a scratch file in %s", folder);
    if (!label)
        return fail_memory("staging");
    const struct raw_layout layout = {.shape = {shape[0], shape[1], shape[2]}, .type = type};
    const status result = raw_source_open(label, source->descriptor, &layout, source);
    free(label);
    return result;
}
