#include "io/frames/files/image.h"

#include "core/data/scan.h"
#include "core/text.h"
#include "io/frames/files/edf.h"
#include "io/frames/files/fits.h"
#include "io/frames/files/tiff.h"

#include <stdlib.h>
#include <strings.h>

static const struct image_format *const formats[] = {&tiff_format, &edf_format, &fits_format};

/* NULL if the name has none of the format's endings. */
static const char *ending_of(const struct image_format *format, const char *name) {
    for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
        if (text_ends_with(name, format->endings[i]))
            return format->endings[i];
    return NULL;
}

const struct image_format *image_format_of(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (ending_of(formats[i], path))
            return formats[i];
    return NULL;
}

size_t image_stem_length(const char *name) {
    const struct image_format *format = image_format_of(name);
    return strlen(name) - (format ? strlen(ending_of(format, name)) : 0);
}

struct image image_blank(void) {
    struct image image = {0};
    for (int i = 0; i < IMAGE_ANGLE_KEYS; i++)
        image.angles[i] = NAN;
    return image;
}

const char *image_angle_key(int index) {
    static const char *const keys[IMAGE_ANGLE_KEYS] = {
        "srot",           "somega", "omega",    "theta",   "angle",    "rot",
        "rotation_angle", "sry",    "rotation", "rot_ang", "rotangle", "hrsrot"};
    return keys[index];
}

void image_note(struct image *image, const char *key, double value) {
    static const char *const exposures[] = {"count_time", "exposure_time", "exposuretime",
                                            "exptime", "exposure"};
    for (int i = 0; i < IMAGE_ANGLE_KEYS; i++)
        if (strcasecmp(key, image_angle_key(i)) == 0)
            image->angles[i] = value;
    for (size_t i = 0; i < COUNT_OF(exposures); i++)
        if (strcasecmp(key, exposures[i]) == 0 && value > 0)
            image->exposure = value;
}

static status check_image(const struct image *image, const char *path, int64_t file_bytes) {
    const struct raw_layout *layout = &image->layout;
    const long long frames = layout->shape[0];
    const long long rows = layout->shape[1];
    const long long columns = layout->shape[2];
    if (rows <= 0 || columns <= 0 || rows > SCAN_MOST_ROWS || columns > SCAN_MOST_COLUMNS)
        return fail_input("%s has %lld rows and %lld columns; the limits are %d and %d", path, rows,
                          columns, SCAN_MOST_ROWS, SCAN_MOST_COLUMNS);
    if (frames <= 0 || frames > SCAN_MOST_FRAMES)
        return fail_input("%s has %lld frames; the limit is %d", path, frames, SCAN_MOST_FRAMES);
    const long long bytes = frames * rows * raw_line_bytes(layout);
    if (image->codec == CODEC_NONE && (layout->offset < 0 || bytes > file_bytes - layout->offset))
        return fail_input("%s is truncated: it has %lld bytes, but %lld bytes of pixels begin at "
                          "%lld. Was its copy cut short?",
                          path, (long long)file_bytes, bytes, (long long)layout->offset);
    return STATUS_OK;
}

status images_add(struct images *images, const struct image *image, const char *path,
                  int64_t file_bytes) {
    const status result = check_image(image, path, file_bytes);
    if (result)
        return result;
    if (images->count == SCAN_MOST_FRAMES)
        return fail_input("%s has more than %d frames", path, SCAN_MOST_FRAMES);
    if ((images->count & (images->count - 1)) == 0) {
        struct image *list =
            realloc(images->list, (size_t)larger(1, 2 * images->count) * sizeof *list);
        if (!list)
            return fail_memory("a list of frames");
        images->list = list;
    }
    images->list[images->count++] = *image;
    return STATUS_OK;
}

static status decode_frame(const struct frame_source *source, struct box box, struct reader *reader,
                           void *target) {
    (void)reader;
    const struct image *image = source->self;
    const status result =
        image_format_of(source->path)->decode(source->path, image, box.frames.start, target);
    if (!result)
        raw_toggle_bits(&image->layout, target, box_size(box));
    return result;
}

static void close_source(struct frame_source *source) {
    free(source->self);
}

static const struct frame_format decoded_format = {
    .read = decode_frame, .signature = frame_source_sign_file, .close = close_source};

status image_source_open(const char *path, const struct image *image, struct frame_source *source) {
    if (image->codec == CODEC_NONE)
        return raw_source_open(path, -1, &image->layout, source);
    const int64_t *shape = image->layout.shape;
    struct image *kept = malloc(sizeof *kept);
    *source = (struct frame_source){.format = &decoded_format,
                                    .self = kept,
                                    .shape = {shape[0], shape[1], shape[2]},
                                    .type = image->layout.type,
                                    .grain = {1, shape[1], shape[2]},
                                    .codec = image->codec,
                                    .path = strdup(path),
                                    .descriptor = -1};
    if (!kept || !source->path)
        return fail_memory("the list of sources");
    *kept = *image;
    return STATUS_OK;
}
