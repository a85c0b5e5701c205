#include "io/frames/raw_source.h"

#include "core/text.h"
#include "io/file/files.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static status read_box(const struct frame_source *source, struct box box, struct reader *reader,
                       void *target) {
    assert(box_holds(box_of_shape(source->shape), box) &&
           range_length(box.columns) == source->shape[2]);
    const struct raw_layout *layout = source->self;
    const int64_t line_bytes = source->shape[2] * sample_bytes(source->type);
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
    return STATUS_OK;
}

static void close_source(struct frame_source *source) {
    free(source->self);
}

static const struct frame_format raw_format = {.read = read_box,
                                               .signature = frame_source_sign_file,
                                               .list_files = frame_source_list_file,
                                               .close = close_source};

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
